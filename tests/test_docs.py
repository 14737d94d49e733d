"""The examples in the README and on the model-file page run as they are printed."""

import re
from pathlib import Path

import pytest

from costructure.cli import main
from costructure.examples import simulated_study

ROOT = Path(__file__).resolve().parents[1]


def first_block(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.search(f"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.mark.parametrize("page", ["README.md", "docs/model-file.md"])
def test_the_model_file_fits(page, tmp_path):
    simulated_study().data.to_csv(tmp_path / "study.csv")
    (tmp_path / "model.toml").write_text(first_block(page, "toml"), encoding="utf-8")
    assert main(["fit", str(tmp_path / "model.toml"), "--out", str(tmp_path / "results")]) == 0


def test_the_python_example_prints_a_summary(capsys):
    exec(first_block("README.md", "python"), {})
    assert "intense" in capsys.readouterr().out


def test_the_example_of_product_terms_prints_the_term(capsys):
    exec(first_block("docs/product-terms.md", "python"), {})
    assert "sugar_x_acid" in capsys.readouterr().out
