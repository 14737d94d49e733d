from pathlib import Path

import pytest

from costructure.errors import InputError
from costructure.files import replace_file, replacing_files

NAMES = ["a.csv", "b.csv", "c.csv"]


def write(folder, contents, then=None):
    with replacing_files(folder, NAMES) as draft:
        for name, text in contents.items():
            (draft / name).write_text(text)
        if then:
            raise then


def snapshot(folder):
    return {path.name: path.is_dir() or path.read_text() for path in folder.iterdir()}


def test_a_second_run_replaces_its_own_files_and_keeps_the_others(tmp_path):
    folder = tmp_path / "deep" / "results"
    write(folder, {"a.csv": "old", "b.csv": "old"})
    (folder / "notes.txt").write_text("mine")
    write(folder, {"a.csv": "new", "c.csv": "new"})
    found = snapshot(folder)
    del found[".costructure-files"]
    assert found == {"a.csv": "new", "c.csv": "new", "notes.txt": "mine"}


@pytest.mark.parametrize("name", ["a.csv", "b.csv"], ids=["edited", "never ours"])
def test_a_users_file_is_not_replaced(tmp_path, name):
    write(tmp_path, {"a.csv": "old"})
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=name):
        write(tmp_path, {"a.csv": "new", "b.csv": "new"})
    assert snapshot(tmp_path) == before


def test_a_failed_first_run_leaves_nothing(tmp_path):
    with pytest.raises(OSError, match="disk full"):
        write(tmp_path / "results", {"a.csv": "new"}, then=OSError("disk full"))
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize("after_the_move", [False, True])
@pytest.mark.parametrize("failing_move", range(6))
def test_an_interruption_at_any_move_restores_the_earlier_results(
    tmp_path, monkeypatch, failing_move, after_the_move
):
    write(tmp_path, {"a.csv": "old", "b.csv": "old"})
    before = snapshot(tmp_path)
    rename, moves = Path.rename, iter(range(100))

    def interrupted(source, target):
        fails = next(moves) == failing_move
        if after_the_move or not fails:
            rename(source, target)
        if fails:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, {"a.csv": "new", "c.csv": "new"})
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("folder", ["taken", "taken/results"])
def test_a_file_is_refused_as_a_folder(tmp_path, folder):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(InputError, match="taken is not a folder"):
        write(tmp_path / folder, {"a.csv": "new"})


def test_replace_file_leaves_only_the_file_and_refuses_a_folder(tmp_path):
    replace_file(tmp_path / "a.csv", b"old")
    replace_file(tmp_path / "a.csv", b"new")
    assert snapshot(tmp_path) == {"a.csv": "new"}
    with pytest.raises(InputError, match="not an ordinary file"):
        replace_file(tmp_path, b"new")
