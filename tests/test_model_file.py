import re

import pytest

from costructure.errors import ModelError
from costructure.model_file import read_model_file

VALID = """data = "study.csv"
[equations]
smoke = ["blend"]
[themes]
blend = ["a", "b"]
smoke = ["tar"]
"""


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "model.toml"
    path.write_text(text, encoding=encoding)
    return read_model_file(path)


def test_reads_settings_by_theme_after_a_byte_order_mark(tmp_path):
    text = VALID + '[settings]\nstrength = 2\nn_components = { blend = 1 }\ncv = "loo"'
    described = read(tmp_path, text, encoding="utf-8-sig")
    assert described.themes == {"blend": ["a", "b"], "smoke": ["tar"]}
    assert described.settings.model_dump(exclude_none=True) == {
        "strength": 2.0,
        "n_components": {"blend": 1},
        "cv": "loo",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID.replace("[themes]", "[theme]"), "unknown key 'theme'. Did you mean 'themes'?"),
        (VALID + "[settings]\nstrenght = 1", "under [settings]. Did you mean 'strength'?"),
        (VALID + "[settings]\nzzz = 1", "The keys are 'n_components', "),
        ("cv = 5\n" + VALID, "'cv'. It belongs under [settings]."),
        (VALID + 'id = "sample"', "It belongs at the top of the file"),
        (VALID + 'paper = "porosity"', "'paper' under [themes] is not a list"),
        (VALID + "paper = [400, 402]", "'paper' under [themes] is not a list of names in quotes"),
        (VALID.replace('data = "study.csv"', ""), "'data' is missing"),
        (VALID + "[settings]\nn_components = 1.5", "'n_components' must be a whole number"),
        (VALID + "[settings]\nridge = true", "'ridge' must be a number"),
        (VALID + '[settings]\ncv = "all"', "'cv' must be a number of folds"),
        ("settings = 1\n" + VALID, "'settings' must be a table"),
        ("id,a,b\n1,2,3\n", "line 1"),
    ],
)
def test_a_mistake_is_explained(tmp_path, text, message):
    with pytest.raises(ModelError, match=f"model.toml.*{re.escape(message)}"):
        read(tmp_path, text)


def test_another_encoding_is_refused(tmp_path):
    with pytest.raises(ModelError, match="not UTF-8"):
        read(tmp_path, VALID, encoding="utf-16")
