"""Time several ways of doing one job, and print how they compare."""

import platform
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version

from threadpoolctl import threadpool_limits

ROUNDS = 7
SECONDS_PER_ROUND = 0.1
SLOW_SECONDS = 2  # A call this slow is timed only once.


@dataclass(frozen=True)
class Entry:
    """A call to time. Its time is divided by `units`, such as the folds that it fits."""

    call: Callable[[], object]
    units: int = 1


@dataclass(frozen=True)
class Peer:
    """Another library's ways to do the job, of which the fastest counts, and our target ratio."""

    name: str
    methods: dict[str, Entry]
    target: float | None = None


@dataclass(frozen=True)
class Race:
    """One job, done by us and by some peers."""

    work: str
    ours: Entry
    peers: list[Peer]


def milliseconds(entries):
    """The median CPU time of each entry, on one thread, after one call to warm up.

    The entries take turns, so that a busy spell of the machine falls on all of them alike.
    """
    with threadpool_limits(1):
        first = [_one_round(entry) for entry in entries]
        times = [[took] if took > SLOW_SECONDS else [] for took in first]
        for _ in range(ROUNDS):
            for entry, took, own in zip(entries, first, times, strict=True):
                if took <= SLOW_SECONDS:
                    own.append(_one_round(entry))
    return [1000 * statistics.median(own) for own in times]


def timed(work):
    """What one call returns, and its seconds on the clock."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _one_round(entry):
    start, calls = time.process_time(), 0
    while (elapsed := time.process_time() - start) < SECONDS_PER_ROUND:
        entry.call()
        calls += 1
    return elapsed / calls / entry.units


def _rows(race):
    entries = [race.ours, *(entry for peer in race.peers for entry in peer.methods.values())]
    times = iter(milliseconds(entries))
    ours = next(times)
    if not race.peers:
        yield race.work, f"{ours:.3f}", "", "", "", ""
    for peer in race.peers:
        theirs, method = min((next(times), method) for method in peer.methods)
        ratio = theirs / ours
        verdict = ""
        if peer.target is not None:
            verdict = f"{peer.target:g}×, {met(ratio >= peer.target)}"
        name = f"{peer.name} ({method})"
        yield race.work, f"{ours:.3f}", name, f"{theirs:.3f}", f"{ratio:.2f}×", verdict


def report(races, packages):
    """Run the races, and print a Markdown table under the versions that it holds for."""
    print_versions(packages)
    print(f"CPU milliseconds on one thread, median of {ROUNDS} rounds")
    headings = "Work", "Ours", "Peer", "Theirs", "Speed-up", "Target"
    print_table(headings, (row for race in races for row in _rows(race)))


def met(reached):
    return "met" if reached else "MISSED"


def print_versions(packages):
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    print(f"{platform.machine()}, Python {platform.python_version()}, {versions}")


def print_table(headings, rows):
    """In Markdown, a row at a time."""
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
