"""What one component maximises, given all the others.

    c(u) = S(u)^alpha * product over equations of (tau + |Q f|^2 / (beta |f|^2 - |P f|^2))

Here f = (I - L'L) diag(sigma) u holds the component's coordinates, and L those of the theme's
lower components. Every solver minimises phi(u) = (alpha a u'u - log c(u)) / 2, where a is the
focus (1 when there is none). In f its Hessian is diagonal plus low rank, and is never formed.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .jit import allocating, compiled
from .vectors import add_outer_products, add_scaled, deflate, dot, set_product, set_scaled

NO_FOCUS = 0.0
SLIGHT = 1e-10  # The Hessian leaves out a column that counts this little beside the strongest.


class Ratios(NamedTuple):
    """One ratio for each of a theme's equations, over its d coordinates.

    Ratio l owns `rows[spans[l, 0]:spans[l, 3]]`: Q up to `spans[l, 1]`, P up to `spans[l, 2]`,
    room for P to grow, and last two rows for the Hessian. The very last row serves S likewise.
    """

    rows: Floats  # (m, d)
    spans: Ints  # (equations, 4)
    tau: Floats  # (equations,)
    beta: Floats  # (equations,)


class Workspace(NamedTuple):
    """What `evaluate` learnt at the last u, and scratch vectors."""

    bends: Floats  # (m,) the Hessian's factor on each row of the ratios
    column_bends: Floats  # (p,) its factor on each row of the loadings
    diagonal: Floats  # (d,) its diagonal part
    stiffness: Floats  # (equations,) the positive share of that diagonal
    denominators: Floats  # (equations,)
    gains: Floats  # (equations,) what the component adds to tau
    vectors: Floats  # (VECTORS, d)


F, INNER, OUTER, GRADIENT, STEP, TRIAL, RESIDUAL, SEARCH, BENT, SCALING, SPARE = range(11)
VECTORS = 11


class Objective(NamedTuple):
    sigma: Floats  # (d,)
    lower: Floats  # (k, d)
    loadings: Floats  # (p, d): V diag(sigma), needed only for a focus above 1
    alpha: float
    focus: float
    ratios: Ratios
    work: Workspace


@allocating
def workspace(ratios: Ratios, columns: int) -> Workspace:
    m, d = ratios.rows.shape
    bends, numbers = np.zeros(m + columns), np.zeros((3, len(ratios.tau)))
    vectors = np.zeros((VECTORS + 1, d))
    return Workspace(
        bends[:m], bends[m:], vectors[VECTORS], numbers[0], numbers[1], numbers[2], vectors
    )


@compiled
def _bend(covariance: float, focus: float) -> float:
    square, whole = covariance * covariance, int(focus - 1.0)
    return square**whole if whole == focus - 1.0 else square ** (focus - 1.0)


@compiled
def log_strength(
    f: Floats, sigma: Floats, loadings: Floats, focus: float,
    slope: Floats, diagonal: Floats, column_bends: Floats,
) -> float:  # fmt: skip
    """log S. Also half its gradient in f, and half the Hessian of S over S."""
    if focus <= 1.0:
        total = 0.0
        for j in range(len(f)):
            diagonal[j] = 1.0 if focus == NO_FOCUS else sigma[j] * sigma[j]
            total += diagonal[j] * f[j] * f[j]
        for j in range(len(f)):
            diagonal[j] /= total
            slope[j] = diagonal[j] * f[j]
        return np.log(total)

    # Covariances are taken relative to the largest so far, so that a high power cannot overflow.
    largest, total = 1e-100, 0.0
    for j in range(len(f)):
        slope[j] = diagonal[j] = 0.0
    for i in range(len(loadings)):
        covariance = column_bends[i] = dot(loadings[i], f)
        if abs(covariance) > largest:
            ratio, largest = largest / abs(covariance), abs(covariance)
            total *= ratio ** (2 * focus)
            set_scaled(slope, ratio ** (2 * focus - 1), slope)
        covariance /= largest
        power = _bend(covariance, focus)
        total += power * covariance * covariance
        add_scaled(slope, power * covariance, loadings[i])
    for i in range(len(loadings)):
        power = _bend(column_bends[i] / largest, focus)
        column_bends[i] = power if power > SLIGHT else 0.0
    set_scaled(slope, focus / (total * largest), slope)
    set_scaled(column_bends, focus * (2 * focus - 1) / (total * largest * largest), column_bends)
    return np.log(total) + 2 * focus * np.log(largest)


@compiled
def evaluate(objective: Objective, u: Floats, gradient: Floats) -> float:
    """phi(u). Writes its gradient, and leaves its Hessian ready for `curve`."""
    sigma, lower, loadings, alpha, focus, (rows, spans, tau, beta), work = objective
    bends, f, d = work.bends, work.vectors[F], len(u)
    set_product(f, sigma, u)
    deflate(f, lower)
    length = dot(f, f)

    slope = rows[-1]
    log_c = alpha * log_strength(f, sigma, loadings, focus, slope, work.diagonal, work.column_bends)
    set_scaled(gradient, -alpha, slope)
    set_scaled(work.column_bends, -alpha, work.column_bends)
    bends[-1] = 2 * alpha

    stiffness = 0.0
    for e in range(len(tau)):
        first, middle, last, end = spans[e, 0], spans[e, 1], spans[e, 2], spans[e, 3]
        t, w = end - 2, end - 1  # Half the gradients of the numerator and the denominator.
        for j in range(d):
            rows[t, j] = 0.0
            rows[w, j] = beta[e] * f[j]
        gain, below = 0.0, beta[e] * length
        for i in range(first, last):
            along = 0.0
            for j in range(d):
                along += rows[i, j] * f[j]
            if i < middle:
                gain += along * along
                for j in range(d):
                    rows[t, j] += along * rows[i, j]
            else:
                below -= along * along
                for j in range(d):
                    rows[w, j] -= along * rows[i, j]
        below = max(below, 1e-14 * length)
        above = tau[e] * below + gain
        kappa = gain / (above * below)
        for j in range(d):
            gradient[j] += kappa * rows[w, j] - rows[t, j] / above
            rows[t, j] += tau[e] * rows[w, j]
        for i in range(first, last):
            bends[i] = -1.0 / above if i < middle else -kappa
        bends[t], bends[w] = 2.0 / (above * above), -2.0 / (below * below)
        work.stiffness[e], work.denominators[e] = kappa * beta[e], below
        work.gains[e] = gain / below
        stiffness += kappa * beta[e]
        log_c += np.log(above / below)

    deflate(gradient, lower)
    pull = alpha * max(focus, 1.0)
    for j in range(d):
        work.diagonal[j] = stiffness - alpha * work.diagonal[j]
        gradient[j] = sigma[j] * gradient[j] + pull * u[j]
    return 0.5 * (pull * dot(u, u) - log_c)


@compiled
def use_published_metric(objective: Objective) -> None:
    """Put in the Hessian's place M = alpha a I + the sum of W / u'Wu, which is always positive."""
    (_, spans, _, beta), work = objective.ratios, objective.work
    set_scaled(work.bends, 0.0, work.bends)
    set_scaled(work.column_bends, 0.0, work.column_bends)
    set_scaled(work.diagonal, 0.0, work.diagonal)
    for e in range(len(beta)):
        work.stiffness[e] = beta[e] / work.denominators[e]
        for j in range(len(work.diagonal)):
            work.diagonal[j] += work.stiffness[e]
        for i in range(spans[e, 1], spans[e, 2]):
            work.bends[i] = -1.0 / work.denominators[e]


@compiled
def curve(objective: Objective, v: Floats, out: Floats) -> None:
    """out = (the Hessian of phi at the last evaluated u) v."""
    sigma, lower, loadings, alpha, focus, ratios, work = objective
    inner = work.vectors[INNER]
    set_product(inner, sigma, v)
    deflate(inner, lower)
    set_product(out, work.diagonal, inner)
    add_outer_products(out, ratios.rows, work.bends, inner)
    add_outer_products(out, loadings, work.column_bends, inner)
    deflate(out, lower)
    pull = alpha * max(focus, 1.0)
    for j in range(len(v)):
        out[j] = sigma[j] * out[j] + pull * v[j]
