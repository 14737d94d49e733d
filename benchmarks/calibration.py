"""How often tests and intervals are wrong, on seeded, simulated studies with correlated themes.

`python benchmarks/calibration.py [themes] [components] [coefficients] [predictions]`
"""

import sys
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from costructure import THEME, THEMECV
from costructure.errors import DataWarning
from costructure.inference import bootstrap, permutation_test

ROWS = (20, 50, 200)
ALPHA = 0.05


@dataclass(frozen=True)
class Design:
    """`y` follows the measured columns of `known` and `useful`, and never those of `useless`."""

    width: int = 6  # Of `known`.
    copied: int = 0  # `useless` is this many columns of `known`, plus noise.
    rough: bool = False  # `y` also follows what the columns of `known` do not share.
    responses: int = 1
    replicates: int = 1  # The most rows in a group.
    weights: str = ""
    chain: bool = False  # `known` is itself driven by `useless`.
    tails: str = "normal"

    @property
    def equations(self):
        return {"y": ["known", "useful", "useless"]} | (
            {"known": ["useless"]} if self.chain else {}
        )

    def noise(self, random, *shape):
        """Mean 0 and variance 1."""
        if self.tails == "heavy":
            return random.standard_t(3, shape) / np.sqrt(3)
        if self.tails == "skewed":
            return (random.lognormal(size=shape) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))
        return random.normal(size=shape)

    def draw(self, units, seed):
        """Tables by theme, and the `groups` and `sample_weight` that go with them."""
        random = np.random.default_rng([units, seed])
        common = self.noise(random, units, 1)

        def theme(width):
            factors = 0.6 * common + 0.8 * self.noise(random, units, 2)
            return factors[:, np.arange(width) % 2] + 0.5 * self.noise(random, units, width)

        known, useful, useless = theme(self.width), theme(4), theme(6)
        if self.copied:
            useless = known[:, : self.copied] + 0.3 * self.noise(random, units, self.copied)
        if self.chain:
            known = 0.8 * useless + 0.5 * self.noise(random, *useless.shape)
        signal = known[:, ::2].mean(axis=1) + 0.6 * useful.mean(axis=1)
        if self.rough:
            signal = signal + known[:, 0] - known[:, 2]
        weights = random.uniform(0.2, 3, units)
        errors = self.noise(random, units, self.responses) + self.noise(random, units, 1)
        spread = 0.5 / np.sqrt(weights[:, None]) if self.weights == "precision" else 0.5
        y = signal[:, None] + spread * errors
        blocks = {"known": known, "useful": useful, "useless": useless, "y": y}
        extras = {"sample_weight": weights} if self.weights else {}
        if self.replicates > 1:
            groups = np.repeat(np.arange(units), random.integers(1, self.replicates + 1, units))
            blocks = {
                name: own[groups] + 0.1 * self.noise(random, len(groups), own.shape[1])
                for name, own in blocks.items()
            }
            extras["groups"] = groups
        return {name: pd.DataFrame(own).add_prefix(name) for name, own in blocks.items()}, extras


PLAIN = Design()
WIDE = Design(width=60)
DESIGNS = {
    "plain": PLAIN,
    "noisy copy": Design(copied=6, rough=True),
    "wide": WIDE,
    "wide, all copied": replace(WIDE, copied=60, rough=True),
    "wide, three copied": replace(WIDE, copied=3, rough=True),
    "very wide, three copied": Design(width=300, copied=3, rough=True),
    "replicates": Design(replicates=4),
    "arbitrary weights": Design(weights="arbitrary"),
    "precision weights": Design(weights="precision"),
    "five responses": Design(responses=5),
    "chain": Design(chain=True),
    "skewed": Design(tails="skewed"),
    "heavy tails": Design(tails="heavy"),
}


def over_sizes(measure, design, data_sets, rows=ROWS):
    """One line for each data set. The numbers of rows take turns."""
    sizes = [rows[seed % len(rows)] for seed in range(data_sets)]
    lines = [measure(design, size, seed) for seed, size in enumerate(sizes)]
    return pd.DataFrame(lines, sizes, dtype=float)


def themes(design, rows, seed):
    data, extras = design.draw(rows, seed)
    model = THEME(None, design.equations)
    p = permutation_test(model, data, n_permutations=99, random_state=seed, **extras).p_values["y"]
    return {"useless": p["useless"] <= ALPHA, "useful": p["useful"] <= ALPHA}


def components(design, rows, seed):
    """The first component of `useful` holds all that it says of `y`, so its second is useless."""
    data, extras = design.draw(rows, seed)
    model = THEME(None, design.equations, {"known": 2, "useful": 2, "useless": 1, "y": 1})
    test = permutation_test(model, data, n_permutations=19, random_state=seed, **extras)
    called = (test.component_p_values["y"].iloc[2:] <= ALPHA).mean(axis=1)
    return dict(zip(["useful", "useless second", "of useless theme"], called, strict=True))


def coefficients(design, rows, seed, model, truth):
    data, extras = design.draw(rows, seed)
    found = bootstrap(model, data, n_resamples=50, random_state=seed, **extras)
    lower, upper = found.coef_lower["y"].to_numpy(), found.coef_upper["y"].to_numpy()
    covered = (lower <= truth) & (truth <= upper)
    return {
        "covered": covered.mean(),
        "largest": covered.flat[np.abs(truth).argmax()],
        "half width": (upper - lower).mean() / 2,
        "squared error": (((lower + upper) / 2 - truth) ** 2).mean(),
    }


def coefficient_coverage(design, data_sets, **settings):
    """`width` is 1 where intervals are as wide as knowing the estimates' true error makes them."""
    model = THEME(None, design.equations, **settings)
    truth = model.fit(design.draw(50_000, 0)[0]).coef_["y"].to_numpy()
    lines = over_sizes(lambda *case: coefficients(*case, model, truth), design, data_sets)
    means = lines.groupby(level=0).mean()
    width = means["half width"] / (1.96 * np.sqrt(means["squared error"]))
    return means[["covered", "largest"]].assign(width=width)


def predictions(design, rows, seed):
    """Of 500 new rows. In a chain they lack the intermediate theme."""
    data, extras = design.draw(rows, seed)
    new = design.draw(500, seed)[0]
    measured = new.pop("y")
    if design.chain:
        del new["known"]
    model = THEMECV(None, design.equations, n_jobs=1).fit(data, **extras)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # Far cells and absent themes are intended.
        lower, upper = (end[measured.columns] for end in model.predict_interval(new, 0.9))
    return {"covered": ((lower <= measured) & (measured <= upper)).to_numpy().mean()}


def show(name, lines):
    by_size = lines.groupby(level=0).mean()
    parts = [
        f"{column} {lines[column].mean():.3f} ({' '.join(map('{:.3f}'.format, by_size[column]))})"
        for column in lines
    ]
    print(f"  {name:24}", "; ".join(parts), flush=True)


def main(parts):
    print(f"Means over all data sets, and in brackets for {ROWS} rows or groups.")
    if "themes" in parts:
        print("Themes called significant at 5%, in 2,000 data sets each")
        for name, design in DESIGNS.items():
            show(name, over_sizes(themes, design, 2000))
    if "components" in parts:
        print("Components called significant at 5%, in 2,000 data sets")
        show("plain", over_sizes(components, PLAIN, 2000))
    if "coefficients" in parts:
        print("95% intervals of coefficients, in 120 data sets each")
        for name in ("plain", "wide", "replicates", "five responses", "skewed", "heavy tails"):
            show(name, coefficient_coverage(DESIGNS[name], 120))
        show("strength 0.1", coefficient_coverage(PLAIN, 120, strength=0.1, n_components=3))
    if "predictions" in parts:
        print("90% prediction intervals, in 30 data sets each")
        for name in ("plain", "chain", "heavy tails"):
            lines = over_sizes(predictions, DESIGNS[name], 30)
            show(name, lines)
            print(f"  {'':24} standard error {lines['covered'].sem():.3f}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["themes", "components", "coefficients", "predictions"])
