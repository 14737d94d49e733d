"""Fixtures for the tests that run the `costructure` command."""

import pandas as pd
import pytest

from costructure.cli import main
from costructure.report import page


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result(name, folder="results", **options):
    """A sheet of the workbook that a command wrote."""
    return pd.read_excel(f"{folder}/results.xlsx", name, engine="openpyxl", **options)


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command. Its report has no figures, which take longer than these small fits do."""
    monkeypatch.setattr(page, "model_sections", lambda subject: [])
    monkeypatch.setattr(page, "screen_sections", lambda screening: [])

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
