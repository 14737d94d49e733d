"""The figures and tables of a model's report."""

from .blocks import Section, Text, table_of
from .subject import Subject


def model_sections(subject: Subject) -> list[Section]:
    if subject.verdict is None:
        return [Section("prediction", "Prediction", [Text(subject.why_no("No honest error"))])]
    table = subject.verdict.table.rename_axis("equation")
    return [Section("prediction", "Prediction", [table_of("Equations", table)])]
