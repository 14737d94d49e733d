"""Anderson acceleration: guess where sweeps are heading from the last few of them."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .jit import allocating, compiled
from .vectors import add_scaled, dot, normalise, set_scaled

DEPTH = 10


class History(NamedTuple):
    """Differences between successive sweeps, with the changes of move kept orthonormal."""

    turns: Floats  # (DEPTH, size) changes in the move that a sweep made
    shifts: Floats  # (DEPTH, size) the matching changes in where it ended
    last: Floats  # (2, size) the previous move and end


@allocating
def new_history(size: int) -> History:
    return History(np.zeros((DEPTH, size)), np.zeros((DEPTH, size)), np.zeros((2, size)))


@compiled
def extrapolate(history: History, known: int, move: Floats, end: Floats) -> int:
    """Replace `end` by the mix of past ends whose moves cancel best.

    `known` counts the sweeps in the history, and the new count is returned. A full history, or
    one that a new sweep adds nothing to, starts again.
    """
    turns, shifts, last = history
    used = 0
    if known > 0:
        used = (known - 1) % DEPTH
        turn, shift = turns[used], shifts[used]
        for j in range(len(end)):
            turn[j], shift[j] = move[j] - last[0, j], end[j] - last[1, j]
        whole = dot(turn, turn)
        for i in range(used):
            along = dot(turn, turns[i])
            add_scaled(turn, -along, turns[i])
            add_scaled(shift, -along, shifts[i])
        left = normalise(turn)
        if left > 1e-12 * whole:
            set_scaled(shift, 1.0 / np.sqrt(left), shift)
            used += 1
        else:
            used = 0
    set_scaled(last[0], 1.0, move)
    set_scaled(last[1], 1.0, end)
    for i in range(used):
        add_scaled(end, -dot(turns[i], move), shifts[i])
    return used + 1
