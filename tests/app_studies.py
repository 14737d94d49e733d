"""Small simulated files for the tests of the app."""

import pandas as pd
from simulated import planted

WIDTHS = {"sugar": 3, "acid": 3, "taste": 2}
EQUATIONS = {"taste": ["sugar", "acid"]}
QUICK = {"max_components": "2", "cv": "3", "n_permutations": "19", "n_resamples": "20"}


def study(rows=24, seed=0):
    """Its columns are named sugar_1, sugar_2 and so on."""
    data, themes, _ = planted(WIDTHS, EQUATIONS, rows=rows, seed=seed)
    names = [f"{theme}_{k + 1}" for theme, own in themes.items() for k in range(len(own))]
    labels = pd.Index([f"S{k:03}" for k in range(rows)], name="sample")
    return data.set_axis(names, axis="columns").set_axis(labels).round(3)


def semicolon_file(path, data=None):
    (study() if data is None else data).to_csv(path, sep=";", decimal=",", encoding="cp1252")
    return path


def workbook(path, sheets=None):
    """By default a sheet for each theme, the last with its rows in another order."""
    if sheets is None:
        sheets = {theme: study().filter(like=theme) for theme in WIDTHS}
        sheets["taste"] = sheets["taste"][::-1]
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name)
    return path
