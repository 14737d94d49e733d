"""A small simulated study with every kind of result, and ways to read its figures."""

import io
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from costructure import THEME
from costructure.inference import bootstrap, permutation_test
from costructure.interactions import stability_selection
from costructure.selection import backward_selection, cross_validate


def records(chart, *fields):
    """The records of a chart that have all these fields."""
    tables = []
    for values in chart.to_dict(validate=False)["datasets"].values():
        if values and all(isinstance(own, list) for own in values[0].values()):
            tables += [pd.DataFrame({k: v for k, v in own.items() if v}) for own in values]
        else:
            tables.append(pd.DataFrame(values))
    return pd.concat([own for own in tables if set(fields) <= set(own)], ignore_index=True)


def subtitle(chart):
    return " ".join(chart["title"]["subtitle"])


def words(chart):
    """The texts of the exported SVG."""
    svg = io.StringIO()
    chart.save(svg, format="svg")
    nodes = ElementTree.fromstring(svg.getvalue()).iter()
    return [node.text for node in nodes if node.text]


def close(shown, true):
    np.testing.assert_allclose(np.asarray(shown, float), true, rtol=6e-3, atol=1e-12)


def strongest_two(x, y):
    return x.corrwith(y).abs().nlargest(2).index


def chain_study(themes, index=None):
    """Simulated: the first two themes act on the third, and the first and third on the last."""
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, 40, 3))
    middle = a[:, :2] + b[:, :2] + 0.4 * rng.normal(size=(40, 2))
    end = middle + 0.5 * a[:, 1:] + 0.4 * rng.normal(size=(40, 2))
    values = np.c_[a, b, middle, end]
    values[7, 0] = 30
    columns = [name for own in themes.values() for name in own]
    data = pd.DataFrame((values + 12) * np.geomspace(0.01, 1000, 10), index, columns)
    first, second, third, last = themes
    # Not in alphabetical order, which is the order of the arrays inside.
    equations = {third: [first, second], last: [first, third]}
    model = THEME(themes, equations).fit(data.drop(data.index[7]))
    return SimpleNamespace(
        data=data,
        training=(training := data.drop(data.index[7])),
        model=model,
        selection=backward_selection(model, training, cv=3),
        validation=cross_validate(model, training, cv=3),
        test=permutation_test(model, training, n_permutations=99, cv=3),
        draws=bootstrap(model, training, n_resamples=20),
        picks=stability_selection(strongest_two, data.iloc[:, :6], data.iloc[:, 6], 10),
    )
