"""The figures and tables of a screen's report."""

from costructure.study import Screening

from .blocks import Section, table_of


def screen_sections(screening: Screening) -> list[Section]:
    return [
        Section(name, name.capitalize(), [table_of(name.capitalize(), table)])
        for name, table in screening.tables().items()
    ]
