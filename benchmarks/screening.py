"""False findings, power, speed and memory of the interaction screen, on seeded data.

`python benchmarks/screening.py [level] [real] [censored] [power] [detectable] [example] [speed]`

The responses are simulated, except in `example`. The public compounds are read from a folder
`shared` beside the checkout, and skipped without it.
"""

import sys
import time
import tracemalloc

import numpy as np
from inputs import SHARED, shared_table
from threadpoolctl import threadpool_limits

from costructure.interactions.screen_reading import read_block, read_groups
from costructure.interactions.screening import screen_interactions
from costructure.preprocessing.table import table_of
from costructure.products.coverage import corner_counts, sides
from costructure.products.screen_filling import filled, standardised
from costructure.products.screen_rows import averaged
from costructure.products.screen_statistics import block_size
from costructure.products.screening import screen

FAMILY = 5
MAIN = [0, 5, 10, 15]  # Each in a family of its own.
PLANTED = (0, 5)
CASES = ("plain", "curved", "heavy tails", "unequal noise", "replicates", "batch", "five responses")
FEW_DRAWS = 199  # Fewer draws cost a little power, and leave the level as it is.
SIZES = ((30, 20), (60, 20), (150, 50), (250, 100))


def compounds(random, rows, columns):
    """Logarithms, correlated 0.5 to 0.85 within families and 0.15 between them."""
    families = columns // FAMILY
    within = np.repeat(random.uniform(0.5, 0.85, families), FAMILY)
    shared = np.repeat(random.normal(size=(rows, families)), FAMILY, axis=1)
    return (
        np.sqrt(0.15) * random.normal(size=(rows, 1))
        + np.sqrt(within - 0.15) * shared
        + np.sqrt(1 - within) * random.normal(size=(rows, columns))
    )


def additive(random, case, x, main, groups=None):
    """The arguments of a screen in which nothing interacts. Rows of one group share noise."""
    if case == "replicates" and groups is None:
        groups = np.repeat(np.arange(len(x)), 3)
        x = x[groups]
    z, n, covariates = standardised(x), len(x), None
    signal, noise = z[:, main].sum(axis=1), random.normal(size=n)
    if case == "curved":
        signal = signal + 0.5 * (z[:, main[:2]] ** 2).sum(axis=1)
    elif case == "heavy tails":
        noise = random.standard_t(3, n) / np.sqrt(3)
    elif case == "unequal noise":
        noise *= np.exp(0.5 * np.clip(z[:, main[0]], -3, 3))
    elif case == "replicates":
        noise = 0.5 * noise + random.normal(size=n)[groups]
    elif case == "batch":
        # The batches follow two compounds, so that their effect would pass for an interaction.
        batch = 2 * (z[:, main[0]] + random.normal(0, 0.5, n) > 0) + (z[:, main[1]] > 0)
        signal = signal + np.array([2.0, -2.0, -2.0, 2.0])[batch]
        covariates = np.eye(4)[batch]
    y = signal + noise
    if case == "five responses":
        y = np.column_stack([y, *(signal * k / 4 + random.normal(size=n) for k in range(4))])
        y += random.normal(size=(n, 1))
    return {"x": x, "y": y, "groups": groups, "covariates": covariates}


def seeds(sets, *key):
    return (np.random.default_rng([number, *key]) for number in range(sets))


def false_findings(case, rows, columns, sets, draws=FEW_DRAWS):
    """Whether each data set gives any finding."""
    found = []
    for random in seeds(sets, rows, CASES.index(case)):
        given = additive(random, case, compounds(random, rows, columns), MAIN)
        found.append(bool(screen(**given, draws=draws, seed=len(found)).findings))
    return np.array(found)


def with_non_detects(rows, columns, sets, marked=True, draws=999):
    """The lowest 30% of every compound stand at half the limit; y follows the true values."""
    found = []
    for random in seeds(sets, rows, 30):
        true = compounds(random, rows, columns)
        y = additive(random, "plain", true, MAIN)["y"]
        limits = np.quantile(true, 0.3, axis=0)
        below = true < limits
        x = np.where(below, limits - np.log(2), true)
        result = screen(x, y, below=below if marked else None, draws=draws, seed=len(found))
        found.append(bool(result.findings))
    return np.array(found)


def planted(random, x, main, effect, pair):
    z = standardised(x)
    return additive(random, "plain", x, main)["y"] + effect * z[:, pair[0]] * z[:, pair[1]]


def named(result):
    return [(finding.left, finding.right) for finding in result.findings]


def power(rows, columns, effect, sets, draws=999):
    """Whether the planted pair is named."""
    found = []
    for random in seeds(sets, rows, 31):
        x = compounds(random, rows, columns)
        result = screen(x, planted(random, x, MAIN, effect, PLANTED), draws=draws, seed=len(found))
        found.append(PLANTED in named(result))
    return np.array(found)


def power_at_detectable(table, sets, draws=999):
    """Plant on a random pair the effect that was called detectable; `table(random)` gives x.

    Returns whether the pair was reported, as a finding or a look-alike, and whether it was named.
    """
    found = []
    for random in seeds(sets, 32):
        x = table(random)
        main = random.choice(x.shape[1], 4, replace=False)
        y = additive(random, "plain", x, main)["y"]
        [before] = screen(x, y, draws=draws, detectable=True).reach
        if np.isinf(before.detectable):
            continue
        # Only a pair that passes coverage is a candidate.
        high, known = sides(x)
        covered = corner_counts(high, known, slice(None), slice(None)).min(axis=0) >= 4
        pair = tuple(random.choice(np.argwhere(np.triu(covered))).tolist())
        y = planted(random, x, main, before.detectable * before.noise, pair)
        result = screen(x, y, draws=draws, seed=len(found))
        alike = [other for finding in result.findings for other in finding.look_alikes]
        found.append((pair in named(result) + alike, pair in named(result)))
    return np.array(found)


def public(name):
    """A data set's table, its themes of compounds, its ratings and its column of groups."""
    model, data = shared_table(name)
    themes = {theme: tuple(model["themes"][theme]) for theme in model["equations"]["sensory"]}
    ratings = [column for theme in model["equations"] for column in model["themes"][theme]]
    return data, themes, ratings, model.get("groups")


def real_compounds(name):
    data, themes, _, groups = public(name)
    table = table_of(data)
    return read_block(table, themes, "auto"), read_groups(table, groups)[0] if groups else None


def false_on_real(name, case, sets, draws=FEW_DRAWS):
    """y follows four random compounds as they were recorded, gaps and stand-ins included."""
    (block, groups), found = real_compounds(name), []
    for random in seeds(sets, 33, CASES.index(case)):
        main = random.choice(len(block.labels), 4, replace=False)
        given = additive(random, case, block.values, main, groups)
        below = block.below if len(given["x"]) == len(block.below) else block.below[given["groups"]]
        found.append(bool(screen(**given, below=below, draws=draws, seed=len(found)).findings))
    return np.array(found)


def speed(rows=250, columns=1000, draws=999):
    random = np.random.default_rng(0)
    x = compounds(random, rows, columns)
    y = additive(random, "plain", x, MAIN)["y"]
    tracemalloc.start()
    start = time.process_time()
    result = screen_interactions(np.exp(x), y, transform="log", n_draws=draws)
    ours, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    # The same three products in the same precision and blocks, into memory that is reused.
    size = block_size(rows, draws)
    w, errors = (random.random(shape, np.float32) for shape in ((size, rows), (rows, draws)))
    out, start = w @ errors, time.process_time()
    for _ in range(3 * result.n_candidates // size):
        np.matmul(w, errors, out=out)
    bare = time.process_time() - start
    print(
        f"  {result.n_candidates:,} pairs, {len(result.findings) + 1} pass: {ours:.1f} s, "
        f"bare products {bare:.1f} s, ratio {ours / bare:.2f} (target 3); "
        f"peak of allocations {peak / 1e6:.0f} MB (target 1,000)"
    )


def show(name, results):
    shares = "  ".join(f"{np.mean(found):6.1%}" for found in results)
    print(f"  {name:18}{shares}   all {np.mean(np.concatenate(results)):.1%}", flush=True)


def show_detection(name, found):
    reported, exact = found.mean(axis=0)
    print(f"  {name:18}{reported:.0%}  {exact:.0%}  of {len(found)} within reach")


def detection_on_real(name, sets=60):
    block, groups = real_compounds(name)
    x = averaged(filled(block.values, block.below), groups)
    return power_at_detectable(lambda _: x, sets)


def example():
    for name, panel in (("tomato", None), ("tomato", "panel number"), ("blueberry", None)):
        data, themes, ratings, groups = public(name)
        panels = data[panel].astype("category") if panel else None
        print(f"{name}, covariate: {panel}")
        print(screen_interactions(data, ratings, themes=themes, groups=groups, covariates=panels))


def main(parts):
    if "level" in parts:
        print(f"Any false finding, at {SIZES[:3]}, in 400, 400 and 200 data sets")
        for case in CASES:
            runs = zip(SIZES, (400, 400, 200), strict=False)
            show(case, [false_findings(case, *size, sets) for size, sets in runs])
    if "censored" in parts:
        print("Any false finding with 30% non-detects, at (250, 20) and (250, 50); 300 data sets")
        for name, marked in (("filled", True), ("half the limit", False)):
            show(name, [with_non_detects(250, columns, 300, marked) for columns in (20, 50)])
    if "power" in parts:
        print(f"Power at {SIZES}, in 400, 400, 300 and 100 data sets")
        for effect in (0.5, 1.0):
            runs = zip(SIZES, (400, 400, 300, 100), strict=True)
            show(f"effect {effect}", [power(*size, effect, sets) for size, sets in runs])
    if "detectable" in parts:
        print("At the detectable effect, the pair is reported, and named; 150 data sets")
        for size in SIZES[:3]:
            found = power_at_detectable(lambda random, size=size: compounds(random, *size), 150)
            show_detection(str(size), found)
    if "speed" in parts:
        print("CPU time on one thread, and memory")
        speed()
    if not SHARED.exists():
        print("The public data sets are absent, and skipped.")
        return
    if "real" in parts:
        print(f"Any false finding on real compounds: {', '.join(CASES)}")
        for name, sets in (("tomato", 60), ("blueberry", 60), ("beer", 15)):
            show(f"{name}, {sets} each", [false_on_real(name, case, sets) for case in CASES])
    if "detectable" in parts:
        for name in ("tomato", "blueberry"):
            show_detection(name, detection_on_real(name))
    if "example" in parts:
        example()


if __name__ == "__main__":
    with threadpool_limits(1):
        main(
            sys.argv[1:] or ["level", "real", "censored", "power", "detectable", "example", "speed"]
        )
