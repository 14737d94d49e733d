"""The figures and tables of a screen's report."""

from collections.abc import Iterator

import pandas as pd

from costructure.interactions.screening import Screen
from costructure.study import Screening

from .blocks import Block, Section, Text, table_of
from .glossary import MEANINGS, PAIR_SIZES
from .pictures import Gallery

MOST_FINDINGS_DRAWN = 6


def screen_sections(screening: Screening) -> list[Section]:
    gallery = Gallery()
    least = screening.study.interactions.model_dump(include={"min_per_corner"}, exclude_none=True)

    def pairs(screen: Screen, table: pd.DataFrame) -> Iterator[Block]:
        for pair in table.itertuples():
            names = pair.left, pair.right
            yield gallery.draw(
                "interaction", screen.values, screen.responses, *names, pair.response
            )
            yield gallery.draw("corners", screen.values, *names, **least)

    found: list[Block] = []
    closest: list[Block] = [Text(MEANINGS["closest"])]
    detectable: list[Block] = [Text(MEANINGS["detectable"])]
    for name, screen in screening.screens.items():
        heading = Text(f"Equation of {name}", "heading")
        found += [heading, Text(screen.verdict())]
        if len(screen.findings):
            found.append(table_of("", screen.findings.drop(columns="look_alikes")))
            found += pairs(screen, screen.findings.head(MOST_FINDINGS_DRAWN))
        if len(screen.findings) > MOST_FINDINGS_DRAWN:
            found.append(Text(f"Only the first {MOST_FINDINGS_DRAWN} are drawn.", "absent"))
        closest.append(heading)
        if len(screen.closest):
            closest.append(table_of("", screen.closest))
            if screen.findings.empty:
                closest.append(Text("The closest pair is drawn. Chance may well explain it."))
                closest += pairs(screen, screen.closest.nsmallest(1, "p_value"))
        else:
            closest.append(Text("No further pair could be tested.", "absent"))
        detectable += [heading, table_of("", screen.detectable)]
    if any(len(screen.findings) for screen in screening.screens.values()):
        found.insert(0, Text(PAIR_SIZES))
    return [
        Section("pairs", "Pairs found", found),
        Section("closest", "Closest pairs", closest),
        Section("detectable", "What could have been detected", detectable),
    ]
