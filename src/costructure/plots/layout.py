"""Boxes in ranks, and arrows that pass between the boxes. All lengths are in pixels.

The first coordinate runs along the arrows and the second across them. An arrow that skips a rank
is given a slot of its own there, and bends only in the gaps between ranks.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
from scipy.optimize import isotonic_regression

from ..arrays import Floats

Link = tuple[str, str]
_BETWEEN_BOXES, _SLOT, _STRAIGHT = 14, 4, 10


@dataclass(frozen=True)
class Layout:
    boxes: dict[str, Floats]  # (2, 2) opposite corners
    routes: dict[Link, Floats]  # (m, 2) from the edge of one box to the edge of the other
    extent: Floats


def without_cycles(links: Sequence[Link]) -> dict[Link, bool]:
    """The links, with any that would close a cycle turned round, and whether each was."""
    kept: dict[Link, bool] = {}
    for start, end in links:
        reached = {end}
        while more := {b for a, b in kept if a in reached} - reached:
            reached |= more
        kept[(end, start) if start in reached else (start, end)] = start in reached
    return kept


def lay_out(sizes: Mapping[str, Floats], links: Sequence[Link], gap: float) -> Layout:
    """Place boxes, each stretched to the length of its rank. The links must form no cycle."""
    rank: dict[Hashable, int] = dict(_ranks(list(sizes), links).items())
    chains: dict[Link, list[Hashable]] = {}
    for start, end in links:
        slots = {(start, end, r): r for r in range(rank[start] + 1, rank[end])}
        chains[start, end] = [start, *slots, end]
        rank.update(slots.items())
    size = {node: sizes[node] if isinstance(node, str) else np.array([0, _SLOT]) for node in rank}
    ranks = [[node for node in rank if rank[node] == r] for r in range(max(rank.values()) + 1)]
    steps = [step for chain in chains.values() for step in pairwise(chain)]
    across = _across(ranks, steps, {node: own[1] for node, own in size.items()})

    lengths = np.array([max(size[node][0] for node in nodes) for nodes in ranks])
    starts = np.r_[0, np.cumsum(lengths + gap)[:-1]]
    ends = starts + lengths

    def port(node: Hashable, other: Hashable, side: int) -> float:
        """Arrows share a box's side, in the order of their other ends."""
        others = sorted(
            (step[1 - side] for step in steps if step[side] == node), key=across.__getitem__
        )
        pitch = min(14, size[node][1] / len(others))
        return across[node] + pitch * (others.index(other) - (len(others) - 1) / 2)

    routes = {}
    for (start, end), chain in chains.items():
        points = []
        for a, b in pairwise(chain):
            leaves, arrives = port(a, b, 0), port(b, a, 1)
            points += [(ends[rank[a]], leaves), (starts[rank[b]] - _STRAIGHT, arrives)]
        routes[start, end] = np.array([*points, (starts[rank[end]], arrives)])
    boxes = {
        box: np.c_[
            [starts[rank[box]], ends[rank[box]]], across[box] + own[1] * np.array([-0.5, 0.5])
        ]
        for box, own in sizes.items()
    }
    breadth = max(across[node] + size[node][1] / 2 for node in rank)
    return Layout(boxes, routes, np.array([ends[-1], breadth]))


def _ranks(boxes: list[str], links: Sequence[Link]) -> dict[str, int]:
    before = {box: [start for start, end in links if end == box] for box in boxes}
    rank = dict.fromkeys(boxes, 0)
    for box in TopologicalSorter(before).static_order():
        rank[box] = max((rank[start] + 1 for start in before[box]), default=0)
    for box in boxes:  # A pure predictor goes next to the first theme that it explains.
        if not before[box]:
            rank[box] = min((rank[end] - 1 for start, end in links if start == box), default=0)
    return rank


def _across(
    ranks: list[list[Hashable]],
    steps: list[tuple[Hashable, Hashable]],
    breadth: dict[Hashable, float],
) -> dict[Hashable, float]:
    """Sweep to and fro, drawing each node to the mean of its neighbours, which undoes crossings."""
    behind: dict[Hashable, list[Hashable]] = {node: [] for node in breadth}
    ahead: dict[Hashable, list[Hashable]] = {node: [] for node in breadth}
    for a, b in steps:
        behind[b].append(a)
        ahead[a].append(b)
    both = {node: behind[node] + ahead[node] for node in breadth}
    at = dict.fromkeys(breadth, 0.0)
    sweeps = [(ranks, behind), (ranks[::-1], ahead)] * 2 + [(ranks, both), (ranks[::-1], both)]
    for ordered, neighbours in [*sweeps, (ranks, behind)]:
        for nodes in ordered:
            pulls = {node: [at[n] for n in neighbours[node] or [node]] for node in nodes}
            wanted = {node: sum(own) / len(own) for node, own in pulls.items()}
            nodes.sort(key=wanted.__getitem__)
            room = np.array([breadth[node] + _BETWEEN_BOXES for node in nodes])
            tight = np.cumsum(room) - room / 2
            # The nearest places to those wanted that keep the nodes in order and apart.
            slack = isotonic_regression(np.array([wanted[node] for node in nodes]) - tight).x
            at.update(zip(nodes, (slack + tight).tolist(), strict=True))
    first = min(at[node] - breadth[node] / 2 for node in at)
    return {node: place - first for node, place in at.items()}
