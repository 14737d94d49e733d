"""Held-out Q² of THEMECV's defaults beside PLS and ridge, on public and simulated data.

The public sets are read from a folder `shared` beside the checkout, and skipped without it.
"""

import time

import numpy as np
import pandas as pd
from inputs import SHARED, shared_table

from costructure import THEMECV
from costructure.core.baselines import Baseline, pls, ridge
from costructure.selection import cross_validate, validate

MAIN = {
    "cocktail": "sensory", "wine": "taste", "potato": "Sensory", "nutrimouse": "lipids",
    "ldpe": "quality", "chemyield": "yield", "tomato": "sensory", "blueberry": "sensory",
    "beer": "sensory", "mobile": "satisfaction", "chickenk": "Mortality",
}  # fmt: skip
PEERS = {
    "PLS": Baseline(pls),
    "Block PLS": Baseline(pls, balance=True),
    "Ridge": Baseline(ridge),
    "Block ridge": Baseline(ridge, balance=True),
}
FIRST_SEED = 100  # The defaults were chosen on the folds of seeds 0 to 5.
SMALL, SMALL_REPEATS, REPEATS = 100, 10, 3
LEAD, WORST_LOSS = 0.01, 0.05
STUDIES, TRAINING_ROWS, NEW_ROWS = 20, 60, 1000


def q2_of(validation):
    results = {"THEMECV": validation, **validation.rivals(PEERS)}
    return {name: 1 - own.error for name, own in results.items()}


def public(name):
    """Q² of each method, for each repeat of 5-fold cross-validation."""
    file, data = shared_table(name)
    model = THEMECV(file["themes"], {MAIN[name]: file["equations"][MAIN[name]]})
    seeds = FIRST_SEED + np.arange(SMALL_REPEATS if len(data) < SMALL else REPEATS)
    return pd.DataFrame(
        q2_of(cross_validate(model, data, cv=5, groups=file.get("groups"), random_state=int(seed)))
        for seed in seeds
    )


def bundle(rng, width, sizes=(1.0, 0.7, 0.5), noise=0.5):
    """Hidden factors of variance 1, and columns that read them at the given sizes."""
    factors = rng.normal(size=(TRAINING_ROWS + NEW_ROWS, len(sizes)))
    columns = factors * sizes @ rng.normal(size=(len(sizes), width))
    return factors, columns + noise * rng.normal(size=columns.shape)


def useless_wide_theme(rng):
    factors, useful = bundle(rng, 8)
    return factors[:, :2], useful, bundle(rng, 200)[1]


def useless_narrow_theme(rng):
    factors, useful = bundle(rng, 60)
    return factors[:, :2], useful, bundle(rng, 3)[1]


def low_variance_signal(rng):
    """The responses follow only the smallest of each theme's five factors."""
    (first, a), (second, b) = (bundle(rng, 15, (1, 0.8, 0.6, 0.4, 0.15), 0.1) for _ in range(2))
    return np.column_stack([first[:, -1], second[:, -1]]), a, b


def diffuse_signal(rng):
    """No factors at all: every independent column counts a little."""
    columns = rng.normal(size=(TRAINING_ROWS + NEW_ROWS, 30))
    return columns, columns[:, :25], columns[:, 25:]


DESIGNS = {
    "Useless wide theme": useless_wide_theme,
    "Useless narrow theme": useless_narrow_theme,
    "Low-variance signal": low_variance_signal,
    "Diffuse signal": diffuse_signal,
}


def simulated(design):
    """Q² of each method on new rows, for each study. Four responses are two-thirds signal."""
    found = []
    for seed in FIRST_SEED + np.arange(STUDIES):
        rng = np.random.default_rng(seed)
        causes, a, b = design(rng)
        signal = causes @ rng.normal(size=(causes.shape[1], 4))
        y = signal / signal.std(axis=0) + 0.5**0.5 * rng.normal(size=signal.shape)
        blocks = {"a": a, "b": b, "y": y}
        frames = {theme: pd.DataFrame(own).add_prefix(theme) for theme, own in blocks.items()}
        data = pd.concat(frames.values(), axis=1)
        model = THEMECV({theme: list(own) for theme, own in frames.items()}, {"y": ["a", "b"]})
        found.append(q2_of(validate(model, data[:TRAINING_ROWS], data[TRAINING_ROWS:])))
    return pd.DataFrame(found)


def show(heading, results):
    """Print the mean Q² for each data set as a Markdown table, and return them."""
    means = pd.DataFrame({name: own.mean() for name, own in results.items()}).T
    print(f"\n| {heading} | {' | '.join(means.columns)} | Lead |\n{'|---' * (len(PEERS) + 3)}|")
    for name, row in [*means.iterrows(), ("Mean", means.mean())]:
        lead = row["THEMECV"] - row[list(PEERS)].max()
        print(f"| {name} | {' | '.join(f'{q2:.3f}' for q2 in row)} | {lead:+.3f} |")
    return means


def judge(means, peers):
    lead = means["THEMECV"].mean() - means[peers].mean().max()
    leads = means["THEMECV"] - means[peers].max(axis=1)
    print(
        f"\nAgainst {', '.join(peers)}: first on {(leads > 0).sum()} of {len(leads)} sets.\n"
        f"Lead of the mean {lead:+.4f} (target {LEAD:+}, {'met' if lead >= LEAD else 'MISSED'}). "
        f"Worst set {leads.idxmin()}, {leads.min():+.4f} "
        f"(target {-WORST_LOSS}, {'met' if leads.min() >= -WORST_LOSS else 'MISSED'})."
    )


if __name__ == "__main__":
    if SHARED.exists():
        means = show("Public data", {name: public(name) for name in MAIN})
        judge(means, ["PLS", "Block PLS", "Ridge"])
        judge(means, list(PEERS))
    else:
        print("The public sets are skipped: they need ../shared/data, outside this repository.")
    show("Simulated data", {name: simulated(design) for name, design in DESIGNS.items()})
    print(f"\n{time.process_time():.0f} s of CPU.")
