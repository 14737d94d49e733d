"""Odd studies get true sentences and readable figures, and no figure costs an analysis."""

import re
from dataclasses import replace

import altair as alt
import numpy as np
import pandas as pd
import pytest
from drawn import records, subtitle, words
from test_report import CAUSE, DEPENDENT, THEMES, said, simulated, study_with, words_of

from costructure import THEME, load, plots, study
from costructure.errors import CostructureWarning
from costructure.fitted.tuning import Tuning
from costructure.model_file import Settings
from costructure.outputs import write_results
from costructure.report import report_html


@pytest.fixture(scope="module")
def analysis():
    """Its rows have no labels, and the eighth is far out."""
    return study.analyse(study_with(simulated().reset_index(drop=True), n_permutations=9))


def test_a_figure_that_fails_is_left_out_and_the_results_are_written(
    analysis, tmp_path, monkeypatch
):
    monkeypatch.setattr(plots, "diagnosis", lambda found: 1 / 0)
    with pytest.warns(CostructureWarning, match="plots.diagnosis failed"):
        write_results(analysis, tmp_path)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "ZeroDivisionError" in words_of(report) and '<figure class="circle"' in report
    assert load(tmp_path / "model.costructure").n_components_ == analysis.model.n_components_


def test_rows_without_labels_have_one_number_everywhere(analysis):
    assert "'8'" in said(analysis)[2]
    assert "Mostly from 8 noise" in words_of(report_html(analysis))
    named = words(plots.diagnosis(analysis.diagnosis, "noise"))
    assert "8" in named and "7" not in named
    rows = records(plots.observations(analysis.model, "noise"), "row")
    assert rows["row"].tolist() == [str(k) for k in range(1, 61)]
    data = analysis.study.data.copy()
    data.iloc[0, 0] = np.nan
    points = records(plots.corners(data, data.columns[0], data.columns[3]), "row")
    assert points.loc[points["right"].idxmax(), "row"] == "8"


def test_too_few_permutations_are_not_taken_for_a_lack_of_evidence(analysis):
    assert "With 9 permutations, p cannot fall below 0.10" in said(analysis)[1]


def test_a_tiny_p_is_not_shown_as_zero_and_no_key_is_given_without_a_test(analysis):
    test = analysis.permutation
    tiny, none = (replace(test, p_values=test.p_values * own) for own in (1e-4, np.nan))
    assert "p < 0.001 **" in words(plots.contributions(tiny))
    assert "no significance marks" in subtitle(
        plots.component_table(analysis.model, DEPENDENT, none)
    )


def test_the_r2_of_a_transformed_response_is_not_set_against_its_q2():
    data, responses = simulated(), THEMES[DEPENDENT]
    data[responses] = np.exp(data[responses] / 2)
    logged = study.analyse(study_with(data, preprocess={"transform": {DEPENDENT: "log"}}))
    assert logged.model.r2_.mean() > 0.5
    poor = replace(logged.verdict, table=logged.verdict.table.assign(q2=0.1))
    report = words_of(report_html(replace(logged, verdict=poor)))
    assert "Quote the Q²" not in report and "Training R² is on the transformed scale" in report
    assert "Coefficients are on the transformed scale of '=SUM(A1)'" in report


def test_a_dropped_theme_may_still_have_averaged_coefficients():
    counts = {CAUSE: 1, "noise": 0, DEPENDENT: 1}
    model = THEME(THEMES, {DEPENDENT: [CAUSE, "noise"]}, counts).fit(simulated())
    assert "average" not in subtitle(plots.diagram(model))
    model.adopt(replace(model.model_, tuning=Tuning({}, None, averaged=5)))
    assert "may still have an effect" in subtitle(plots.diagram(model))


def test_long_names_widen_no_figure_and_keep_their_ends():
    data = simulated().set_axis([f"{'long name ' * 14}{k}" for k in range(7)], axis="columns")
    model = THEME({"x": list(data)[:5], "y": list(data)[5:]}, {"y": ["x"]}, 1).fit(data)
    assert max(map(len, words(model.plot.coefficients()))) <= 90
    ends = {text[-1] for text in words(model.plot.weights("x")) if text.startswith("long")}
    assert ends == set("01234")


def test_a_panels_title_breaks_between_words():
    name = "Fruity.before.shaking"
    lines = plots.multiples._lines(name, 20)
    assert lines == ["Fruity.before.", "shaking"]


def test_no_figure_makes_altair_hash_its_schema(analysis, monkeypatch):
    """That took a third of a report's time."""
    slow = []
    monkeypatch.setattr(alt.SchemaBase, "from_dict", lambda *given, **_: slow.append(given))
    assert len(re.findall("<figure", report_html(analysis))) > 10 and not slow


def test_cautions_name_the_worst_row_first_and_no_stable_component():
    random = np.random.default_rng(0)
    values = random.normal(size=(200, 1)) + 0.1 * random.normal(size=(200, 4))
    values[10, 0] += 1.5
    values[150, 1] += 4
    data = pd.DataFrame(values, [f"s{row}" for row in range(200)], list("abcy"))
    settings = Settings(n_components=1, cv=3, n_permutations=0, n_resamples=20)
    given = study.Study("", data, {"x": list("abc"), "z": ["y"]}, {"z": ["x"]}, settings)
    [caution] = study.analyse(given).cautions()
    assert "the worst first: 's150', 's10'" in caution
