import inspect
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costructure.cli import Reading
from costructure.errors import ModelError
from costructure.model_file import ModelFile, ReadOptions, read_model_file
from costructure.model_text import model_text
from costructure.tables import read_table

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
        (VALID + 'nir = { dta = "n.csv" }', "'dta' under [themes.nir]. Did you mean 'data'?"),
        (VALID + "nir = { sheet = 2 }", "'sheet' under [themes.nir] must be a sheet's name"),
        (VALID + "nir = { read = { skip = 2 } }", "'skip' under [themes.nir.read] must be a list"),
        ('decimal = ","\n' + VALID, "It belongs under [read]."),
        ('rows = "sample"\n' + VALID, "'rows' must be a table"),
        (VALID + '[settings]\ntest = [{ shet = "a" }]', "[settings.test]. Did you mean 'sheet'?"),
        (
            VALID + "[settings]\nn_components = 1.5",
            "'n_components' under [settings] must be a whole number",
        ),
        (VALID + "[settings]\nridge = true", "'ridge' under [settings] must be a number"),
        (VALID + '[settings]\ncv = "all"', "'cv' under [settings] must be a number of folds"),
        (VALID + "[limits]\ntar = [1]", "'tar' under [limits] is not a limit"),
        (VALID + '[settings]\nvalidation = { shet = "a" }', "[settings.validation]. Did you"),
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


def test_every_option_of_the_reader_has_a_key_and_a_flag():
    options = set(inspect.signature(read_table).parameters) - {"path"}
    assert options == {*ReadOptions.model_fields, "id", "sheet", "rows"}
    assert options == set(inspect.signature(Reading).parameters)


NAMES = st.text(min_size=1, max_size=30)
LISTS = st.lists(NAMES, max_size=12)
ROWS = st.dictionaries(NAMES, NAMES | st.integers() | st.booleans() | LISTS, max_size=2)
APART = st.fixed_dictionaries({}, optional={"data": NAMES, "rows": ROWS, "columns": LISTS})


@given(NAMES, ROWS, st.dictionaries(NAMES, LISTS | APART, max_size=3), st.floats(allow_nan=False))
def test_a_written_model_file_reads_back_equal(name, rows, themes, number):
    settings = {"strength": {name: number}, "preprocess": {"cap": False, name: {"cap": number}}}
    described = ModelFile(
        data=name,
        rows=rows,
        read={"separator": "\t", "skip": [2]},
        themes=themes,
        limits={name: number, name + "2": "10%"},
        equations={name: list(themes)},
        settings=settings | {"test": [name, {"sheet": name}]},
    )
    text = model_text(described, [name], {name + "2": [name]})
    assert ModelFile.model_validate(tomllib.loads(text)) == described
