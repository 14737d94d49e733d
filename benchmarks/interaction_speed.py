"""Time coverage, product terms and stability selection beside process-improve."""

from itertools import combinations, islice

import numpy as np
import pandas as pd
from process_improve import interactions as theirs
from sklearn.linear_model import Lasso
from timing import Entry, Peer, Race, report

from costructure import interactions as ours

ROWS, COLUMNS, TERMS, SELECTED = 150, 200, 5000, 10


def simulated():
    """Standardised columns in families of five, and a response to four of them."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, COLUMNS)) + rng.normal(size=(ROWS, COLUMNS // 5)).repeat(5, 1)
    x = pd.DataFrame(values).add_prefix("c")
    x = (x - x.mean()) / x.std()
    return x, pd.DataFrame({"y": x.iloc[:, :20:5].sum(axis=1) + rng.normal(size=ROWS)})


def race(work, own, method, other, target):
    return Race(work, Entry(own), [Peer("process-improve", {method: Entry(other)}, target)])


def lasso_at(penalty):
    def select(x, y):
        fitted = Lasso(penalty).fit(x.to_numpy(), y.to_numpy().ravel())
        return x.columns[fitted.coef_ != 0]

    return select


def mean_selected(result):
    return result["selection_frequency"].sum()


def matching_lasso(x, y):
    """Scikit-learn's lasso at the one penalty that selects about as many as ours."""
    low, high = 0.05, 1.0
    for _ in range(10):
        middle = (low + high) / 2
        count = mean_selected(theirs.stability_selection(lasso_at(middle), x, y, 20))
        low, high = (middle, high) if count > SELECTED else (low, middle)
    return lasso_at(middle)


def main():
    x, y = simulated()
    columns, pairs = x.to_numpy().T.copy(), list(islice(combinations(x.columns, 2), TERMS))
    lasso = matching_lasso(x, y)

    def our_selection():
        return ours.stability_selection(ours.LassoSelector(SELECTED), x, y)

    def their_selection():
        return theirs.stability_selection(lasso, x, y)

    races = [
        race(
            "Coverage of 19,900 pairs",
            lambda: ours.coverage_table(x),
            "loop",
            lambda: [theirs.pair_coverage(a, b) for a, b in combinations(columns, 2)],
            200,
        ),
        race(
            f"{TERMS:,} terms",
            lambda: ours.interaction_terms(x, pairs),
            "interaction_terms",
            lambda: theirs.interaction_terms(x, pairs),
            20,
        ),
        race("Stability selection, 200 halves", our_selection, "Lasso", their_selection, 2),
    ]
    report(races, ["process-improve", "scikit-learn", "numpy", "pandas"])
    print(
        f"Simulated data, {ROWS} × {COLUMNS}. Mean number selected: "
        f"ours {mean_selected(our_selection()):.1f}, theirs {mean_selected(their_selection()):.1f}"
    )


if __name__ == "__main__":
    main()
