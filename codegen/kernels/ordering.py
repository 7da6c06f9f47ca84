"""Orders a kernel's operations, loads and stores for a vector unit with few registers. No value changes.

Helium has eight, and overlaps a load or store with arithmetic only where the two alternate. Compilers spill
the values that do not fit at the worst places for that, so the kernel does its own spilling.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

_ATTEMPTS = 96
_LIKELY_HELD = (6, 10, 16, 24)
"""Guesses at how many operations a value stays in its register after its latest use."""

_Reads = Mapping[int, tuple[int, ...]]


class Graph(NamedTuple):
    """Values are numbers. One that is no operation's result is loaded."""

    operations: tuple[tuple[int, tuple[int, ...]], ...]
    """Each with the values that it reads."""
    stored: frozenset[int]
    overwritten: frozenset[int]
    """Loaded values that must be kept, so that the round can be undone."""
    partners: tuple[tuple[int, int], ...]
    """Pairs of values that one load brings."""
    gathered: frozenset[int]
    """Loaded values whose addresses take a register, until the last of them has come."""


class Step(NamedTuple):
    kind: Literal["compute", "load", "store", "keep", "fetch"]
    """`keep` puts a value in a spare place, and `fetch` brings it back."""
    value: int


@cache
def steps_of(graph: Graph, registers: int) -> list[Step]:
    """The quickest of a few greedy orders."""
    reads = dict(graph.operations)
    plans = (_Plan(graph, _greedy_order(reads, attempt), registers) for attempt in range(_ATTEMPTS))
    return min(plans, key=_Plan.cycles).steps()


@cache
def _drawn(*keys: int) -> int:
    """As good as a random number, and the same in every version of Python."""
    return int.from_bytes(hashlib.sha256(repr(keys).encode()).digest()[:4])


def _users(order: Sequence[int], reads: _Reads) -> dict[int, list[int]]:
    """Where in the order each value is read."""
    users = defaultdict(list)
    for position, operation in enumerate(order):
        for value in reads[operation]:
            users[value].append(position)
    return users


def _depth_first(reads: _Reads, attempt: int) -> dict[int, int]:
    """A rank for each operation that finishes one result at a time. Each attempt takes other turnings."""
    ranks: dict[int, int] = {}

    def visit(values: Collection[int]) -> None:
        for value in sorted(values, key=lambda one: _drawn(attempt, one)):
            if value in reads and value not in ranks:
                visit(reads[value])
                ranks[value] = len(ranks)

    visit(sorted(set(reads).difference(*reads.values())))
    return ranks


def _greedy_order(reads: _Reads, attempt: int) -> list[int]:
    """Always the operation that comes nearest to freeing a register."""
    operations, ranks = list(reads), _depth_first(reads, attempt)
    users, recent = _users(operations, reads), _LIKELY_HELD[attempt % len(_LIKELY_HELD)]
    left = {value: len(places) for value, places in users.items()}
    missing = {operation: sum(value in reads for value in reads[operation]) for operation in operations}
    ready = [operation for operation in operations if not missing[operation]]
    used_at: dict[int, int] = {}
    order: list[int] = []

    def growth(operation: int) -> tuple[float, int]:
        total = float(operation in left)
        for value in reads[operation]:
            total += (value not in used_at or len(order) - used_at[value] > recent) - 1 / left[value]
        return total, ranks[operation]

    while ready:
        chosen = min(ready, key=growth)
        ready.remove(chosen)
        used_at |= dict.fromkeys((chosen, *reads[chosen]), len(order))
        order.append(chosen)
        for value in reads[chosen]:
            left[value] -= 1
        for user in (operations[position] for position in users[chosen]):
            missing[user] -= 1
            ready += [] if missing[user] else [user]
    return order


@dataclass
class _Stay:
    """A value's time in a register. Operation n is at time 2n + 1, and moves are at the even times."""

    value: int
    arrival: Literal["compute", "load", "fetch", "partner"]
    start: int
    end: int


class _Plan:
    """The moves between memory and registers for one order of the operations."""

    def __init__(self, graph: Graph, order: Sequence[int], registers: int) -> None:
        self._order, self._registers = order, registers
        stays = _stays(graph, order, registers)
        self._in_use = Counter(time for stay in stays for time in range(stay.start, stay.end))
        gathers = (stay.start for stay in stays if stay.arrival == "load" and stay.value in graph.gathered)
        self._in_use.update(range(max(gathers, default=-1) + 1))
        self._moves: dict[int, list[Step]] = defaultdict(list)
        self._waits = 0
        self._fetched_at = {stay.value: stay.start for stay in reversed(stays) if stay.arrival == "fetch"}
        self._kept_at: dict[int, int] = {}
        self._paired = {value for pair in graph.partners for value in pair}
        firsts = {stay.value: stay for stay in reversed(stays)}
        kept = sorted(graph.overwritten.union(self._fetched_at))
        leaving = [(firsts[value], Step("store", value)) for value in sorted(graph.stored)]
        leaving += [(firsts[value], Step("keep", value)) for value in kept]
        for stay in stays:
            if stay.arrival == "load":
                self._place_arrival(stay, Step("load", stay.value))
        for stay, step in sorted(leaving, key=lambda one: one[0].end - one[0].start):
            self._place_leaving(stay, step)
        for stay in stays:
            if stay.arrival == "fetch":
                self._place_arrival(stay, Step("fetch", stay.value))

    def cycles(self) -> int:
        """Beyond the arithmetic's own: with no overlap, plus with as much as there can be."""
        counts = [len(moves) for moves in self._moves.values() if moves]
        return 2 * sum(counts) + 2 * (sum(counts) - len(counts)) + self._waits

    def steps(self) -> list[Step]:
        steps = []
        for position in range(len(self._order) + 1):
            moves = self._moves[2 * position]
            # What leaves a register goes before what needs one, unless it has yet to arrive.
            waiting = {step.value for step in moves if step.kind == "load"}
            waiting |= self._paired if waiting & self._paired else set()
            steps += sorted(
                moves, key=lambda step: 1 if step.kind in ("load", "fetch") else 2 * (step.value in waiting)
            )
            steps += [Step("compute", value) for value in self._order[position : position + 1]]
        return steps

    def _has_room(self, start: int, end: int) -> bool:
        return all(self._in_use[time] < self._registers for time in range(start, end))

    def _place_arrival(self, stay: _Stay, step: Step) -> None:
        time = stay.start
        earliest = self._kept_at[stay.value] + 2 if step.kind == "fetch" else 0
        can_shift = step.kind == "fetch" or stay.value not in self._paired
        while can_shift and self._moves[time] and time > earliest and self._has_room(time - 2, time):
            time -= 2
        time = stay.start if self._moves[time] else time
        self._in_use.update(range(time, stay.start))
        stay.start = time
        self._moves[time].append(step)

    def _place_leaving(self, stay: _Stay, step: Step) -> None:
        first = stay.start + stay.start % 2
        last = self._fetched_at.get(stay.value, 2 * len(self._order) + 2) - 2
        choices = []
        for time in range(first, max(first, last) + 1, 2):
            if time > first and not self._has_room(max(stay.end, time - 2), time):
                break
            waits = stay.arrival == "compute" and time == first
            choices.append((2 * bool(self._moves[time]) + waits, time, waits))
            if not choices[-1][0]:
                break
        _, time, waits = min(choices)
        self._in_use.update(range(stay.end, time))
        stay.end = max(stay.end, time)
        self._moves[time].append(step)
        self._waits += waits
        self._kept_at |= {stay.value: time} if step.kind == "keep" else {}


def _stays(graph: Graph, order: Sequence[int], registers: int) -> list[_Stay]:
    """When a register is wanted, the value that is needed last gives way."""
    reads = dict(graph.operations)
    users = _users(order, reads)
    partners = dict(graph.partners) | {second: first for first, second in graph.partners}
    held: dict[int, _Stay] = {}
    stays: list[_Stay] = []
    seen: set[int] = set()

    def admit(stay: _Stay, busy: Collection[int]) -> None:
        if len(held) + (not seen >= graph.gathered) >= registers:
            del held[max((value for value in held if value not in busy), key=lambda one: users[one][0])]
        held[stay.value] = stay
        stays.append(stay)
        seen.add(stay.value)

    for position, operation in enumerate(order):
        now = 2 * position
        for value in (value for value in reads[operation] if value not in held):
            is_only_copy = value in reads or value in graph.overwritten or value in partners
            is_only_copy |= value in graph.gathered and seen >= graph.gathered
            arrival: Literal["load", "fetch"] = "fetch" if value in seen and is_only_copy else "load"
            admit(_Stay(value, arrival, now, now + 1), reads[operation])
            if arrival == "load" and value in partners:
                admit(_Stay(partners[value], "partner", now, now + 1), reads[operation])
        for value in reads[operation]:
            held[value].end = now + 1
            users[value].pop(0)
            if not users[value]:
                del held[value]
        admit(_Stay(operation, "compute", now + 1, now + 2), ())
        if not users[operation]:
            del held[operation]
    return stays
