"""The manual's examples run as they are printed, its links resolve, and its API page is whole.

The fixture `run` leaves the figures out of reports, which have tests of their own.
"""

import inspect
import re
import shlex
from importlib import import_module
from pathlib import Path
from threading import Thread
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest
from command_line import in_an_empty_folder, run

import costructure
from costructure import THEME, THEMECV, cli, errors
from costructure.app import server
from costructure.examples import simulated_study
from costructure.study.description import opened

__all__ = ["in_an_empty_folder", "run"]

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", "CHANGELOG.md", *sorted(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))]
TUTORIAL = "docs/tutorial.md"
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
STUDY = simulated_study()
PRINTED = {
    "README.md": ["'intense' is predicted"],
    "docs/interactions.md": ["sugar_x_ester"],
    "docs/stability.md": ["names=['c0', 'c1']"],
    "docs/validation.md": ["'iso' is predicted", "beat chance", "Stability"],
}


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return [code for kind, code in FENCED.findall(text_of(page)) if kind == language]


def first_block(page, language):
    return blocks(page, language)[0]


def commands(code):
    return [shlex.split(line, comments=True) for line in code.splitlines()]


def pages_with(language):
    return [page for page in PAGES if page != TUTORIAL and blocks(page, language)]


@pytest.fixture
def data_files():
    """The simulated study, in each form that an example reads."""
    data, themes = STUDY.data, STUDY.themes
    data.to_csv("study.csv")
    data[themes["tobacco"]].T.rename_axis("product").to_csv("leaves.csv")
    data[themes["paper"]].to_excel("lab.xlsx", sheet_name="Paper")
    sessions = [data[["tar_intense"]].assign(session=number) for number in (1, 2)]
    pd.concat(sessions).rename_axis("sample").to_csv("smoke.csv")
    numbers = {"porosity": 1, "grammage": 1, "retention": 2, "chalk": "NA", "tar_intense": 3}
    with_row = pd.concat([data[list(numbers)], pd.DataFrame(numbers, ["VBA_design"])])
    with_row.rename_axis("product").to_csv("from_r.csv")


@pytest.fixture
def pages_served(monkeypatch):
    """A browser that fetches the app's page, and then stops the app."""
    pages, servers, server_of = [], [], server.server_of

    def remembered(app):
        servers.append(server_of(app))
        return servers[-1]

    def visit(address):
        try:
            with build_opener(ProxyHandler({})).open(address, timeout=120) as page:
                pages.append(page.read().decode())
        finally:
            servers[-1].should_exit = True

    monkeypatch.setattr(server, "server_of", remembered)
    monkeypatch.setattr("webbrowser.open", lambda url: Thread(target=visit, args=[url]).start())
    return pages


@pytest.mark.usefixtures("run")
def test_the_tutorial_runs_from_top_to_bottom(pages_served, capsys):
    names = {}
    for language, code in FENCED.findall(text_of(TUTORIAL)):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("model.toml").write_text(code, encoding="utf-8")
        elif language == "text":
            assert code in capsys.readouterr().out
        else:
            for program, *arguments in commands(code):
                if program == "pip":  # `.ci/run` installs the package.
                    continue
                assert program == "costructure"
                assert cli.main(arguments) == 0

    assert "costructure" in pages_served[0]
    for folder in (".", "results"):
        assert Path(folder, "report.html").stat().st_size
    predictions = pd.read_csv("predictions.csv", index_col="product")
    expected = names["model"].predict(names["new"])
    pd.testing.assert_frame_equal(predictions[expected.columns], expected, check_index_type=False)


@pytest.mark.parametrize("page", pages_with("python"))
@pytest.mark.usefixtures("data_files", "run")
def test_the_python_examples_run(page, capsys):
    # The page on the report starts from a model that the reader has.
    names = {}
    if page == "docs/report.md":
        names["model"] = THEME(STUDY.themes, STUDY.equations).fit(STUDY.data)
    for code in blocks(page, "python"):
        exec(code, names)
    printed = capsys.readouterr().out
    for words in PRINTED.get(page, []):
        assert words in printed


@pytest.mark.parametrize("page", pages_with("toml"))
@pytest.mark.usefixtures("data_files")
def test_the_model_files_fit(page):
    """They are read, tuned and fitted. Only the tutorial's goes on to the long tests."""
    for code in blocks(page, "toml"):
        Path("model.toml").write_text(code, encoding="utf-8")
        with opened(Path("model.toml")) as study:
            model = study.model().fit(study.data)
            assert set(study.limits) <= set(model.r2_.index)
            assert model.r2_.mean() > 0.1


@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_other_commands_have_valid_options(page):
    for program, *arguments in commands("".join(blocks(page, "sh"))):
        if program == "costructure":
            cli.app.parse_args(arguments, exit_on_error=False)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    found = re.findall(r"\]\(([^)\s]+)\)", FENCED.sub("", text_of(page)))
    return [link for link in found if "://" not in link]


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_every_page():
    assert set(PAGES) - set(links("README.md")) == {"README.md"}


def names_in_the_api_page(module):
    section = text_of("docs/api.md").split(f"\n## `{module}`\n")[1].split("\n## ")[0]
    return set(re.findall(r"`(?:with )?(\w+)", section))


def test_the_api_page_has_every_exported_name():
    packages = Path(costructure.__file__).parent.glob("*/__init__.py")
    for name in ["costructure", *(f"costructure.{path.parent.name}" for path in packages)]:
        if exported := getattr(import_module(name), "__all__", None):
            assert set(exported) - names_in_the_api_page(name) == set()


def test_the_api_page_has_every_error_and_warning():
    kinds = {name for name, kind in vars(errors).items() if inspect.isclass(kind)}
    own = {name for name in kinds if issubclass(getattr(errors, name), Exception)}
    assert own - names_in_the_api_page("costructure.errors") == set()


def test_the_api_page_has_the_estimators_parameters_methods_and_results():
    for_other_layers = {"request", "adopt", "choice_for", "default_cap"}
    ours = [kind for kind in (THEME, *THEMECV.__mro__) if kind.__module__.startswith("costructure")]
    members = {name for kind in ours for name in vars(kind) if not name.startswith(("_", "set_"))}
    public = (members - for_other_layers) | set(THEMECV().get_params())
    assert public - names_in_the_api_page("costructure") == set()
