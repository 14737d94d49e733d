"""The report says what the analysis found and no more, offline, with names kept as text."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from browser import chromium, open_tab
from sklearn.exceptions import NotFittedError

from costructure import THEME, THEMECV, load, plots, study
from costructure.cli import main
from costructure.fitted.tuning import Verdict
from costructure.model_file import Settings
from costructure.report import CAPTIONS, findings, page, report_html, screening_html

__all__ = ["chromium", "open_tab"]

SCRIPT, IMAGE = "</script><script>window.hit=1</script>", "<img src=//a.invalid onerror=hit=1>"
THEMES = {
    "<b>cause": ["<script>", "a.b[1]", "q\"u'o\\té"],
    "noise": [IMAGE, "{{7*7}}"],
    "<!--y": ["=SUM(A1)", SCRIPT],
}
CAUSE, _, DEPENDENT = THEMES
EQUATIONS = {DEPENDENT: [CAUSE, "noise"]}
FIXED = {"n_components": 1, "strength": 1, "shrinkage": 0, "cv": 3, "n_jobs": 1}


def simulated(rows=60):
    """The responses follow the first theme, and the product of its first two columns."""
    random = np.random.default_rng(3)
    x = random.normal(size=(rows, 5))
    signal = 2 * x[:, :3].sum(axis=1) + 1.5 * x[:, 0] * x[:, 1]
    y = signal[:, None] + random.normal(size=(rows, 2)) * [0.3, 1]
    x[7, 3] = 30
    names = [name for own in THEMES.values() for name in own]
    labels = pd.Index([f"<i>{row}" for row in range(rows)], name="<id>")
    return pd.DataFrame(np.c_[x, y] + 20, labels, names)


def study_with(data=None, **settings):
    data = simulated() if data is None else data
    settings = Settings(**FIXED | {"n_permutations": 99, "n_resamples": 10} | settings)
    return study.Study(SCRIPT, data, THEMES, EQUATIONS, settings, notes=[IMAGE])


def words_of(report):
    """What a reader sees without the figures."""
    bare = re.sub(r"<(script|style).*?</\1>", "", report, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", bare)).split())


def figures_in(report):
    return set(re.findall(r'<figure class="(\w+)"', report))


def said(analysis):
    return [" ".join(part.lines) for part in findings(analysis)]


@pytest.fixture(scope="module")
def analysis():
    tuned = study_with(n_components=None, max_components=2, random_state=41)
    return study.analyse(replace(tuned, limits={"=SUM(A1)": "10%"}))


@pytest.fixture
def no_drawing(monkeypatch):
    """Every figure is asked for, but none is built."""
    monkeypatch.setattr("costructure.report.pictures.spec_json", lambda chart: "{}")
    for name in CAPTIONS:
        monkeypatch.setattr(plots, name, lambda *arguments, **options: None)


def test_the_findings_give_the_honest_error_and_the_themes_that_matter(analysis):
    prediction, themes, cautions = said(analysis)
    row, q2 = analysis.verdict.table.iloc[0], analysis.validation.q2
    assert f"'{DEPENDENT}' is predicted: honest Q² {row['q2']:.2f}" in prediction
    assert f"PLS reaches {row['PLS']:.2f} and ridge {row['ridge']:.2f}" in prediction
    assert all(f"{value:.2f} for '{name}'" in prediction for name, value in q2.items())
    share = analysis.validation.within({"=SUM(A1)": "10%"}).item()
    assert f"{share:.0%} for '=SUM(A1)'" in prediction
    assert f"'{CAUSE}' (p = 0.010) tells" in themes and "no evidence that 'noise'" in themes
    assert "'<i>7'" in cautions


def test_noise_in_many_responses_is_not_called_a_finding():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(20, 64))).add_prefix("c")
    themes = {"x": list(data)[:15], "y": list(data)[15:]}
    settings = Settings(**FIXED | {"n_components": 8}, n_permutations=19, n_resamples=0)
    noise = study.analyse(study.Study("", data, themes, {"y": ["x"]}, settings))
    prediction, matter, cautions = said(noise)
    assert prediction.startswith("There is no evidence") and matter.startswith("There is no evid")
    assert "its 49 responses" in prediction and len(prediction) < 600
    assert "No better than the mean" in prediction and "Quote the Q²" in cautions


def test_a_better_rival_and_a_weak_chain_are_owned_up_to(analysis):
    def cautions(**row):
        table = pd.DataFrame([{"q2": 0.6, "p_value": 0.01} | row], [DEPENDENT])
        return said(replace(analysis, verdict=Verdict(table, "", [])))[2]

    clear = cautions(PLS=0.5, ridge=0.7, end_to_end=0.3)
    assert "ridge did better" in clear and "falls from 0.60 to 0.30" in clear
    slight = cautions(PLS=0.62, ridge=0.5, end_to_end=0.58)
    assert "did better" not in slight and "falls from" not in slight


def test_parts_that_were_left_out_say_why(no_drawing):
    off = words_of(report_html(study.analyse(study_with(n_permutations=0, n_resamples=0))))
    assert "n_permutations is 0" in off and "n_resamples is 0" in off and "No backward path" in off
    few = words_of(report_html(study.analyse(study_with(simulated()[:6]))))
    assert "could not be tested" in few and "the bootstrap needs 8" in few and "tells" not in few


def test_the_printed_call_repeats_the_components(analysis, no_drawing):
    report = report_html(analysis)
    call = html.unescape(re.search("<pre>(.*?)</pre>", report, re.DOTALL)[1])
    again = eval(call, {"THEME": THEME, "themes": THEMES, "equations": EQUATIONS}).fit(simulated())
    np.testing.assert_allclose(again.scores_[CAUSE], analysis.model.scores_[CAUSE], atol=1e-3)
    assert "(random_state) is 41" in words_of(report) and "n_permutations 99" in words_of(report)


def test_a_tuned_model_is_tested_with_its_groups_and_a_saved_one_keeps_its_verdict(
    tmp_path, no_drawing
):
    values, path = simulated().to_numpy(), tmp_path / "report.html"
    model = THEMECV(**FIXED).fit(values[:, :5], values[:, 5], groups=np.arange(60) % 5)
    model.report(path)
    report, honest = (
        path.read_text(encoding="utf-8"),
        f"honest Q² {1 - model.validation_.error:.2f}",
    )
    assert honest in words_of(report) and "The data has 5 independent groups" in words_of(report)
    assert {"predictions", "contributions", "diagnosis"} <= figures_in(report)

    model.save(tmp_path / "model")
    load(tmp_path / "model").report(path)
    report = path.read_text(encoding="utf-8")
    assert honest in words_of(report) and "a saved model keeps no training" in words_of(report)
    assert "circle" in figures_in(report) and "predictions" not in figures_in(report)


def test_a_plain_model_claims_no_honest_error_and_a_failure_keeps_the_old_file(
    tmp_path, monkeypatch
):
    data, path = simulated().set_axis(range(7), axis="columns"), tmp_path / "new" / "report.html"
    data.index = pd.MultiIndex.from_arrays([pd.date_range("2024", periods=60), [1] * 60])
    model = THEME({"x": [0, 1, 2], "z": [3], "y": [5]}, {"y": ["x", "z"]}, covariates=["z"])
    with pytest.raises(NotFittedError):
        model.report(path)
    model.fit(data).report(path)
    report = path.read_text(encoding="utf-8")
    assert "has not been judged" in words_of(report) and "honest Q²" not in words_of(report)
    assert {"diagram", "circle", "observations", "coefficients"} <= figures_in(report)
    assert "A figure was left out" not in report

    monkeypatch.setattr(page, "model_sections", lambda subject: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.report(path)
    assert path.read_text(encoding="utf-8") == report


def drawn(open_tab, path):
    """Open a report, and check that every figure has marks and that no name became markup."""
    tab = open_tab(path.as_uri())
    tab.wait_for_selector("body[data-drawn]")
    marks = tab.locator("figure").evaluate_all(
        "all => all.map(one => one.querySelectorAll('svg.marks .role-mark > *').length)"
    )
    assert marks and min(marks) > 0
    assert tab.evaluate("window.hit") is None and tab.locator("img, main i, h1 *").count() == 0
    assert "A figure was left out" not in tab.inner_text("main")
    return tab


def test_the_report_draws_offline_keeps_names_as_text_and_fits_the_paper(
    analysis, open_tab, tmp_path
):
    path = tmp_path / "report.html"
    path.write_text(report_html(analysis), encoding="utf-8")
    assert figures_in(path.read_text(encoding="utf-8")) == set(CAPTIONS) - {
        "weights", "focus", "corners", "interaction", "frequencies",
    }  # fmt: skip
    tab = drawn(open_tab, path)
    assert tab.locator("h2").first.inner_text() == "Findings"
    assert tab.inner_text(".lead") == SCRIPT and DEPENDENT in tab.title()
    assert all(name in tab.inner_text("#data") for own in THEMES.values() for name in own)
    assert set(THEMES[CAUSE]) <= set(tab.locator("figure.circle svg text").all_text_contents())
    links = tab.locator("nav a").evaluate_all("all => all.map(one => one.hash.slice(1))")
    assert links == tab.locator("section").evaluate_all("all => all.map(one => one.id)")

    width, height = 672, 918  # What both A4 and Letter hold within the margins, in pixels.
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": width, "height": height})
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert all(own.bounding_box()["height"] < height for own in tab.locator("figure").all())


def test_the_policy_stops_a_script_that_is_not_ours(chromium, no_drawing, analysis):
    tab = chromium.new_page()
    report = report_html(analysis)
    assert "default-src 'none'" in html.unescape(report[:1000])
    tab.set_content(report.replace("<main>", "<main><script>window.hit = 1</script>"))
    assert tab.evaluate("[window.hit, typeof costructureEmbed]") == [None, "function"]
    tab.close()


def test_the_screen_reports_its_pair_with_figures(open_tab, tmp_path):
    simulated().to_csv(tmp_path / "data.csv")
    (tmp_path / "model.toml").write_text(
        'data = "data.csv"\nid = "<id>"\n[themes]\nx = ["<script>", "a.b[1]", "q*"]\n'
        'y = ["=SUM(A1)"]\n[equations]\ny = ["x"]\n[interactions]\nn_draws = 99\n'
    )
    assert main(["interactions", str(tmp_path / "model.toml"), "--out", str(tmp_path)]) == 0
    tab = drawn(open_tab, tmp_path / "report.html")
    found = "Where <script> and a.b[1] are both high or both low, =SUM(A1) is higher"
    assert found in tab.inner_text("#findings")
    assert tab.locator("#pairs :is(.interaction, .corners)").count() == 2
    assert "=SUM(A1)" in tab.inner_text("#detectable")


def test_a_screen_that_could_test_nothing_says_so():
    report = screening_html(study.screen_study(study_with(simulated()[:9])))
    assert "says nothing about interactions" in words_of(report) and not figures_in(report)
