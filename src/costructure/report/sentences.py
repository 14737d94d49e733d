"""The findings in plain sentences, which claim no more than the tests show."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from costructure.errors import listing
from costructure.fitted.tuning import LEVEL, Verdict
from costructure.plots.style import p_text
from costructure.study import Analysis, Screening
from costructure.text import counted

from .subject import Subject

MOST_NAMED = 4  # Responses that get a figure each. More are given as a range.
MOST_PAIRS = 12
FEW_ROWS = 30
CLEAR_GAP = 0.05  # In Q². A smaller difference between methods is not remarked on.
WIDE_GAP = 0.2


class Findings(NamedTuple):
    """A heading and its sentences, all plain text."""

    title: str
    lines: list[str]


def findings(analysis: Analysis) -> list[Findings]:
    """How well the responses are predicted, which themes matter, and what to be wary of."""
    return findings_of(Subject(analysis.model, analysis))


def findings_of(subject: Subject) -> list[Findings]:
    return [
        Findings("How well the responses are predicted", list(_prediction(subject))),
        Findings("Which themes matter", list(_themes(subject))),
        Findings("What to be wary of", list(dict.fromkeys(_cautions(subject)))),
    ]


def screening_findings(screening: Screening) -> list[Findings]:
    """What each equation's screen found, and what to be wary of."""
    found, cautions = [], []
    for name, screen in screening.screens.items():
        found.append(f"Equation of '{name}'. {screen.verdict()}")
        found += map(_pair, screen.findings.head(MOST_PAIRS).itertuples())
        if (more := len(screen.findings) - MOST_PAIRS) > 0:
            found.append(f"The table of findings has {more:,} more for '{name}'.")
        cautions += [*screen.doubts(), *screen.notices]
    parts = [
        Findings("What the screen found", found),
        Findings("What to be wary of", list(dict.fromkeys(cautions + screening.notices))),
    ]
    return [part for part in parts if part.lines]


def _pair(finding: Any) -> str:
    way = "higher" if finding.coefficient > 0 else "lower"
    return (
        f"Where '{finding.left}' and '{finding.right}' are both high or both low, "
        f"'{finding.response}' is {way} than their separate effects suggest "
        f"({p_text(finding.p_value)})."
    )


def _prediction(subject: Subject) -> Iterator[str]:
    verdict, structure = subject.verdict, subject.fitted.structure
    if verdict is None:
        yield (
            "This model has not been judged on held-out rows, so how well it predicts is not "
            "known. THEMECV and cross_validate measure that."
        )
        for theme in structure.equations:
            r2 = subject.fitted.mean_r2(theme)
            yield f"'{theme}' has a mean R² of {r2:.2f} on the training rows, which flatters it."
        return
    for theme in structure.equations:
        said = [verdict.sentence(theme), *_rivals(verdict, theme)]
        if (validation := subject.validation) is not None:
            said += _responses(validation.by_column.loc[list(structure.themes[theme])])
        yield " ".join(said)
    if subject.analysis and subject.validation and (limits := subject.analysis.study.limits):
        shares = subject.validation.within(limits).dropna().sort_values()
        named = [f"{share:.0%} for '{name}'" for name, share in shares.head(MOST_NAMED).items()]
        rest = [f"at least as many for the other {len(shares) - len(named)}"]
        if named:
            every = joined(named + rest * (len(shares) > len(named)))
            yield f"Held-out errors within the reproducibility limit: {every}."
    if verdict.table["q2"].notna().any():
        yield (
            f"Q² comes from rows that took no part in fitting or tuning ({verdict.method}). "
            "It is 1 for perfect predictions, and 0 for those no better than the mean."
        )


def _rivals(verdict: Verdict, theme: str) -> list[str]:
    row = verdict.table.loc[theme]
    if np.isnan(row.get("PLS", np.nan)):
        return []
    return [f"On the same rows, PLS reaches {row['PLS']:.2f} and ridge {row['ridge']:.2f}."]


def _responses(errors: pd.DataFrame) -> Iterator[str]:
    errors = errors.dropna(subset="q2").sort_values("q2", ascending=False, kind="stable")
    names, q2 = list(errors.index), errors["q2"].to_numpy()
    if len(errors) == 1:
        yield f"The typical error (RMSE) for '{names[0]}' is {_rounded(errors['rmse'].iloc[0])}."
    elif 1 < len(errors) <= MOST_NAMED:
        each = [f"{value:.2f} for '{name}'" for name, value in zip(names, q2, strict=True)]
        yield f"By response, Q² is {joined(each)}."
    elif len(errors):
        poor = [name for name, value in zip(names, q2, strict=True) if value <= 0]
        yield (
            f"Over its {len(names):,} responses, Q² runs from {q2[0]:.2f} for "
            f"'{names[0]}' to {q2[-1]:.2f} for '{names[-1]}'."
            + (f" No better than the mean: {listing(poor, MOST_NAMED)}." if poor else "")
        )


def _themes(subject: Subject) -> Iterator[str]:
    if subject.test is None:
        yield subject.why_no("No theme was tested", "n_permutations")
        return
    p_values, equations = subject.test.p_values, subject.fitted.structure.equations
    for dependent, predictors in equations.items():
        own = p_values.loc[dependent].sort_values(kind="stable")
        clear = [f"'{theme}' ({p_text(p)})" for theme, p in own[own <= LEVEL].items()]
        unclear = [f"'{theme}'" for theme in own.index[own > LEVEL]]
        untested = [f"'{theme}'" for theme in own.index[own.isna()]]
        beyond = " beyond the other themes" if len(predictors) > 1 else ""
        parts = []
        if clear:
            verb = "tells" if len(clear) == 1 else "each tell"
            parts.append(f"{joined(clear)} {verb} something about '{dependent}'{beyond}.")
        if unclear:
            claim = "does" if clear else f"tells anything about '{dependent}'{beyond}"
            parts.append(f"There is no evidence that {joined(unclear, 'or')} {claim}.")
        if len(unclear) == len(predictors) > 1 and subject.verdict:
            parts += ["Together, they do predict it."] * subject.verdict.is_predicted(dependent)
        if untested:
            parts.append(
                f"What {joined(untested, 'or')} adds for '{dependent}' could not be tested."
            )
        yield " ".join(parts)
    if p_values.count() and (least := 1 / (subject.test.n_permutations + 1)) > LEVEL:
        yield (
            f"With {counted(subject.test.n_permutations, 'permutation')}, p cannot fall below "
            f"{least:.2f}, so no theme could have shown evidence. Raise n_permutations."
        )
    elif (p_values > LEVEL).any() and any(len(own) > 1 for own in equations.values()):
        yield "No evidence does not mean useless: two themes that say the same hide each other."
    if p_values.count() > 1:
        yield (
            f"Evidence means p ≤ {LEVEL} in a permutation test, with no correction for the "
            f"{p_values.count()} tests made."
        )


def _cautions(subject: Subject) -> Iterator[str]:
    fitted = subject.fitted
    if not fitted.solution.converged:
        yield "The fit did not converge, so its components may be off. Raise max_sweeps."
    if subject.verdict is not None:
        for theme, row in subject.verdict.table.iterrows():
            # R² is on the transformed scale and Q² is not, so their gap would mean nothing.
            transformed = set(subject.transformed) & set(fitted.structure.themes[str(theme)])
            r2 = np.nan if transformed else fitted.mean_r2(str(theme))
            yield from _gaps(str(theme), row, r2)
    if len(fitted.index) < FEW_ROWS:
        rows = counted(len(fitted.index), "row")
        yield f"With {rows}, every number is rough: a few other rows could change it."
    if subject.analysis:
        yield from subject.analysis.cautions()
    yield from subject.notices
    yield "The model shows what goes together. Only the study's design can show what causes what."


def _gaps(theme: str, row: pd.Series, r2: float) -> Iterator[str]:
    q2 = row["q2"]
    rivals = row.reindex(["PLS", "ridge"]).dropna()
    if len(rivals) and rivals.max() > max(q2, 0) + CLEAR_GAP:
        yield (
            f"For predicting '{theme}', {rivals.idxmax()} did better than this model: "
            f"Q² {rivals.max():.2f} against {q2:.2f}."
        )
    if q2 > 0 and (chained := row.get("end_to_end", np.nan)) < q2 - CLEAR_GAP:
        yield (
            f"The Q² of '{theme}' needs its predictor themes to be measured. Where they are "
            f"predicted along the chain, it falls from {q2:.2f} to {chained:.2f}."
        )
    if r2 > q2 + WIDE_GAP:
        yield (
            f"'{theme}' fits the training rows (R² {r2:.2f}) much better than it predicts new "
            f"ones (Q² {q2:.2f}). Quote the Q²."
        )


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"


def joined(words: list[str], last: str = "and") -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {last} {words[-1]}"
