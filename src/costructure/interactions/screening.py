"""Which interactions do the data support, and which could they have shown?"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, ModelError, listing
from ..preprocessing.table import table_of
from ..products.screen_rows import averaged
from ..products.screening import Finding, Screening, check_size, screen
from ..resampling.progress import check_cancelled, stage
from ..structure import as_names
from ..text import Summary, bullets, counted, summary_of, table_text
from . import screen_reading as reading
from .screen_reading import Block

LARGE_EFFECT = 1.0  # In standard deviations of the noise.
SHOWN_LOOK_ALIKES = 4
TICKS = 100
_TYPES = {
    "response": object, "left": object, "right": object, "p_value": float, "look_alikes": object,
    "effect": float, "coefficient": float, "censored": bool,
}  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Screen:
    """The result of `screen_interactions`.

    A `coefficient` is the change in the response for one unit of the product of the two
    standardised parents. An `effect` is the same in standard deviations of the noise.
    """

    findings: pd.DataFrame
    closest: pd.DataFrame  # The best pairs that are no findings.
    detectable: pd.DataFrame  # By response, what would be found four times in five.
    n_pairs: int  # Those asked for.
    n_candidates: int  # Those that could be tested, for the response that has most.
    alpha: float
    notices: list[str]
    values: pd.DataFrame  # x transformed, filled and averaged, but not standardised
    responses: pd.DataFrame

    def summary(self) -> Summary:
        head = (
            f"Interaction screen: {counted(len(self.values), 'independent row')}, "
            f"{counted(self.responses.shape[1], 'response')}, "
            f"{self.n_candidates:,} of {counted(self.n_pairs, 'pair')} tested."
        )
        verdict = self.verdict()
        if not self.n_candidates:
            return summary_of(head, verdict, bullets("Notices", self.notices))
        if len(self.findings):
            verdict = f"{verdict.removesuffix('.')}\n{_text(self.findings)}"
        return summary_of(
            head,
            verdict,
            bullets("Pairs that fit nearly as well", self.doubts()),
            "Effects that these data would show four times in five; smaller ones may well be "
            f"there\n{table_text(self.detectable)}",
            f"Closest pairs, which are not findings\n{_text(self.closest)}"
            if len(self.closest)
            else "",
            "A coefficient is the change in the response for one unit of the product of the "
            "standardised\nparents. An effect is the same in standard deviations of the noise.",
            bullets("Notices", self.notices),
        )

    def verdict(self) -> str:
        """Whether anything was found, in words."""
        if not self.n_candidates:
            return "Nothing could be tested, so this says nothing about interactions."
        level = f"at the {100 * self.alpha:g}% level, over all pairs and responses"
        if len(self.findings):
            return f"{counted(len(self.findings), 'finding')} {level}."
        return f"No interaction was found {level}. That does not show that there is none."

    def doubts(self) -> list[str]:
        """A sentence for each finding that other pairs fit nearly as well."""
        return [_look_alikes(own) for own in self.findings.itertuples() if own.look_alikes]

    def __repr__(self) -> str:
        return str(self.summary())


def screen_interactions(
    x: Any,
    y: Any,
    *,
    groups: Any = None,
    covariates: Any = None,
    themes: Any = None,
    pairs: Any = "all",
    transform: Any = "auto",
    alpha: float = 0.05,
    n_draws: int = 999,
    min_per_corner: int = 4,
    random_state: int | None = 0,
) -> Screen:
    """Find the pairs of columns of `x` whose product explains a response beyond their own effects.

    `x` is a table, or a dict of tables by theme. `y`, `covariates` and `groups` hold values, which
    are matched to `x` by label, or name its columns. Rows of one group are averaged. `pairs` is
    "all", "within", "across" or a list of pairs of `themes`. `transform` applies to `x`, and is one
    word or a dict by theme. Where no pair interacts, the chance of any finding is about `alpha`.
    """
    if random_state is not None and (not isinstance(random_state, Integral) or random_state < 0):
        raise ModelError(f"`random_state` must be a whole number from 0, not {random_state!r}.")
    table = table_of(x)
    if len(table) == 0:
        raise DataError("`x` has no rows.")
    responses = reading.read_beside(table, y, "y")
    if responses.factors:
        raise DataError(f"Response {listing(responses.factors)} holds text. Code it as numbers.")
    fixed = None if covariates is None else reading.read_beside(table, covariates, "covariates")
    codes, units = reading.read_groups(table, groups)
    themes = reading.read_themes(x, themes, _names(y, covariates, groups))
    wanted = reading.theme_pairs(pairs, list(themes))
    width = sum(map(len, themes.values()))
    check_size(reading.count_pairs(wanted, themes), len(responses.labels), width)
    block = reading.read_block(table, themes, transform)

    with stage("Screening pairs", TICKS) as advance:
        ticks = 0

        def step(done: int, total: int) -> None:
            nonlocal ticks
            check_cancelled()
            while ticks < TICKS * done // total:
                ticks += 1
                advance()

        result = screen(
            block.values,
            responses.values,
            below=block.below,
            groups=codes,
            covariates=fixed.values if fixed else None,
            allowed=reading.allowed_pairs(wanted, block),
            alpha=alpha,
            draws=n_draws,
            seed=random_state,
            step=step,
            min_per_corner=min_per_corner,
            detectable=True,
        )
    return Screen(
        _frame(result.findings, block.labels, responses.labels),
        _frame(result.closest, block.labels, responses.labels).drop(columns="look_alikes"),
        _detectable(result, responses.labels),
        result.pairs,
        max(reach.candidates for reach in result.reach),
        alpha,
        list(_notices(result, block, responses, len(units))),
        pd.DataFrame(averaged(result.filled, codes), units, block.labels),
        pd.DataFrame(averaged(responses.values, codes), units, responses.labels),
    )


def _names(*arguments: Any) -> list[Hashable]:
    """The columns that some arguments name, or carry. Numbers may be mere positions."""
    names: list[Hashable] = []
    for given in arguments:
        if isinstance(given, pd.Series | pd.DataFrame):
            names += [name for name in pd.DataFrame(given).columns if isinstance(name, str)]
        elif reading.names_a_column(given):
            names += as_names(given)
    return names


def _frame(found: list[Finding], labels: list[Hashable], responses: list[Hashable]) -> pd.DataFrame:
    rows = [
        (
            responses[one.response], labels[one.left], labels[one.right], one.p_value,
            [(labels[a], labels[b]) for a, b in one.look_alikes],
            one.effect, one.coefficient, one.censored,
        )
        for one in found
    ]  # fmt: skip
    return pd.DataFrame(rows, columns=list(_TYPES), dtype=object).astype(_TYPES)


def _detectable(result: Screening, responses: list[Hashable]) -> pd.DataFrame:
    rows = [
        (one.rows, one.candidates, one.noise, one.detectable)
        + (np.inf if one.reason else one.detectable * one.noise,)
        for one in result.reach
    ]
    columns = ["rows", "candidates", "noise_sd", "effect", "coefficient"]
    return pd.DataFrame(rows, columns=columns).set_axis(responses).rename_axis("response")


def _notices(result: Screening, block: Block, responses: Block, units: int) -> Iterator[str]:
    reach = list(zip(responses.labels, result.reach, strict=True))
    for name, one in reach:
        if one.reason:
            what = "was screened no further" if one.candidates else "was not screened"
            yield f"'{name}' {what}: {one.reason}."
    if weak := [name for name, one in reach if not one.reason and one.detectable > LARGE_EFFECT]:
        yield (
            f"For {listing(weak)}, even an interaction as large as the noise would often be "
            "missed, so finding nothing says little. More rows or fewer pairs would help."
        )
    if result.findings:
        yield (
            "An interaction depends on the response's scale: one that levels off, as a rating "
            "does near its ends, can show one although its causes add up."
        )
    if any(finding.censored for finding in result.findings):
        yield (
            "A finding marked `censored` has a parent with non-detects, which can mimic an "
            "interaction. Confirm it with a more sensitive measurement."
        )
    if units < len(block.values):
        yield f"{len(block.values):,} rows were averaged to one for each of {units:,} groups."
    if block.transformed:
        yield f"Transformed before multiplying: {listing(block.transformed, 3)}."
    for cells, noun in ((block.below, "non-detect"), (np.isnan(block.values), "gap")):
        if count := int(cells.sum()):
            columns = counted(int(cells.any(axis=0).sum()), "column")
            yield f"{counted(count, noun)} in {columns} filled from correlated columns."


def _text(pairs: pd.DataFrame) -> str:
    shown = pairs.drop(columns="look_alikes", errors="ignore")
    return table_text(shown.set_axis(range(1, len(shown) + 1)))


def _look_alikes(finding: Any) -> str:
    others = listing([f"{a} × {b}" for a, b in finding.look_alikes], SHOWN_LOOK_ALIKES)
    return f"For {finding.response}, '{finding.left} × {finding.right}' could also be {others}."
