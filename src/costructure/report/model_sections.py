"""The figures and tables of a model's report."""

from collections.abc import Iterator

import pandas as pd

from costructure.errors import listing
from costructure.fitted.summary import leading_columns
from costructure.plots.spectra import axis_of
from costructure.plots.style import row_texts, texts

from .blocks import Block, Section, Text, table_of
from .pictures import Gallery
from .subject import Subject

MOST_THEMES = 20
MOST_COMPONENTS = 4
MOST_COEFFICIENT_FIGURES = 3
MOST_ALARMS = 12


def model_sections(subject: Subject) -> list[Section]:
    gallery = Gallery()
    parts = {
        "model": ("Themes and equations", _model),
        "prediction": ("Prediction", _prediction),
        "contributions": ("The part of each theme", _contributions),
        "coefficients": ("Coefficients", _coefficients),
        "themes": ("Inside the themes", _themes),
        "rows": ("Checks on the rows", _rows),
        "choice": ("Choice of the model", _choice),
    }
    return [
        Section(anchor, title, list(blocks(subject, gallery)))
        for anchor, (title, blocks) in parts.items()
    ]


def _model(subject: Subject, gallery: Gallery) -> Iterator[Block]:
    yield gallery.draw("diagram", subject.model)


def _prediction(subject: Subject, gallery: Gallery) -> Iterator[Block]:
    if (verdict := subject.verdict) is not None and verdict.table["q2"].notna().any():
        said = f"Q² is by {verdict.method}, and p tests the equation against chance."
        if "end_to_end" in verdict.table:
            said += " Along the chain, the themes in between are predicted, not measured."
        yield Text(said)
        yield table_of("", verdict.table.rename_axis("equation"))
    table = subject.fitted.r2.to_frame()
    if subject.analysis and (validation := subject.validation) is not None:
        yield gallery.draw("predictions", validation)
        yield gallery.draw("relative_errors", validation, subject.analysis.study.limits)
        table = subject.analysis.held_out_errors(validation).assign(r2=table["r2"].to_numpy())
    else:
        yield Text(subject.why_no("No held-out predictions"), "absent")
    if transformed := [name for name in subject.transformed if name in table.index]:
        yield Text(
            f"Training R² is on the transformed scale for {listing(transformed)}. Held-out errors "
            "are always in a response's own units, so the two do not compare."
        )
    yield table_of("Each response", table.set_axis(pd.Index(texts(table.index), name="response")))


def _contributions(subject: Subject, gallery: Gallery) -> Iterator[Block]:
    if subject.test is None:
        yield Text(subject.why_no("No tests of themes", "n_permutations"), "absent")
    else:
        yield gallery.draw("contributions", subject.test)
    yield gallery.draw("effects", subject.effects)


def _coefficients(subject: Subject, gallery: Gallery) -> Iterator[Block]:
    if (tuning := subject.fitted.tuning) is not None and tuning.averaged > 1:
        yield Text(
            f"The coefficients on columns average {tuning.averaged} models that predicted about "
            "equally well. The components, and the coefficients on them, are those of the best."
        )
    if subject.transformed:
        yield Text(f"Coefficients are on the transformed scale of {listing(subject.transformed)}.")
    if subject.draws is None:
        yield Text(subject.why_no("No intervals for the coefficients", "n_resamples"), "absent")
    for dependent, predictors in subject.fitted.structure.equations.items():
        yield Text(f"{dependent} from {' + '.join(predictors)}", "heading")
        yield gallery.draw("component_table", subject.model, dependent, subject.test)
        responses = subject.fitted.structure.themes[dependent]
        # Of many responses, the figure picks one and says which.
        for response in responses if len(responses) <= MOST_COEFFICIENT_FIGURES else [None]:
            yield gallery.draw("coefficients", subject.model, dependent, response, subject.draws)


def _themes(subject: Subject, gallery: Gallery) -> Iterator[Block]:
    fitted, model = subject.fitted, subject.model
    lone = [theme for theme in fitted.counts if len(fitted.schema.names[theme]) == 1]
    themes = [theme for theme, count in fitted.counts.items() if count and theme not in lone]
    absent = {
        "Covariates, which have no components": fitted.structure.covariates,
        "Given no component": [theme for theme, count in fitted.counts.items() if not count],
        "Of one column, so with nothing to sum up": [own for own in lone if fitted.counts[own]],
        "Not shown for lack of room, but drawn by the app and by model.plot": themes[MOST_THEMES:],
    }
    yield from (Text(f"{why}: {listing(own, 30)}.", "absent") for why, own in absent.items() if own)
    for theme in themes[:MOST_THEMES]:
        yield Text(theme, "heading")
        yield _components(subject, theme)
        yield gallery.draw("circle", model, theme)
        yield gallery.draw("observations", model, theme)
        if axis_of(fitted.correlations[theme]) is not None:
            leading = range(1, min(fitted.counts[theme], MOST_COMPONENTS) + 1)
            yield gallery.draw("weights", model, theme, list(leading))


def _components(subject: Subject, theme: str) -> Block:
    fitted = subject.fitted
    names = pd.Index(fitted.component_names(theme), name="component")
    table = pd.DataFrame({"variance held": fitted.solution.components[theme].shares}, names)
    if subject.draws is not None:
        table["stability"] = subject.draws.stability
    table["most correlated columns"] = [
        leading_columns(fitted, theme, k) for k in range(len(names))
    ]
    return table_of("", table, MOST_COMPONENTS + 1)


def _rows(subject: Subject, gallery: Gallery) -> Iterator[Block]:
    if subject.analysis is None or (diagnosis := subject.analysis.diagnosis) is None:
        yield Text(subject.why_no("No diagnosis"), "absent")
        return
    yield gallery.draw("diagnosis", diagnosis)
    alarms = diagnosis.worst_alarms
    if len(alarms):
        rows = pd.Index(row_texts(diagnosis.t2.index, alarms["position"].to_numpy()), name="row")
        table = alarms.drop(columns="position").set_axis(rows)
        table["measure"] = table["measure"].replace({"t2": "T²", "distance": "Residual distance"})
        yield table_of("Furthest beyond a limit", table, MOST_ALARMS)


def _choice(subject: Subject, gallery: Gallery) -> Iterator[Block]:
    tuning = subject.fitted.tuning
    if tuning is None or tuning.tables is None:
        yield Text("No backward path: every setting was given, so nothing was chosen.", "absent")
        return
    yield gallery.draw("path", tuning.tables)
    if len(subject.fitted.structure.equations) > 1:
        yield gallery.draw("path", tuning.tables, "equation", ("q2", "relative_error"))
