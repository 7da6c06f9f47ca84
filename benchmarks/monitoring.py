"""Whole machines over their lives, with default settings. All but the last case need BEARINGWATCH_DATA.

`python -m benchmarks.monitoring [CASE...] [--seed N]` runs some of the cases.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
import numpy as np

from bearingwatch.codegen.history_engine import follow
from bearingwatch.runtime.history import Condition, Course, History
from bearingwatch.runtime.history.drawn import drawn_results
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.model.verdicts import FIRST_LABEL, UNKNOWN, Reason
from benchmarks import machines

SEED = 101
IMS_FIRST_DAY_ENDS = "2004.02.13.10.32.39"
FEMTO_COMMISSIONING, FEMTO_SECONDS = 60, 10
HOURS = 1000

Lines = Iterator[str]


def _commissioned(model: Model, parts: Iterable[Results]) -> History:
    history = History(model)
    follow(history, Results.joined(list(parts)), commission=True)
    return history


def _afresh(history: History, results: Results) -> Course:
    """Leaves `history` as it was."""
    copy = History(history.model)
    copy.restore(history.save())
    return follow(copy, results)


def _first(flags: np.ndarray) -> int | None:
    return int(flags.argmax()) if flags.any() else None


def _state(model: Model, course: Course, window: int = -1, bearing: int = 0) -> str:
    fault, hears = course.faults[window, bearing], course.hears[window, bearing]
    text = Condition(course.conditions[window, bearing]).name.lower()
    text += f" for {model.verdicts[fault]}" if fault else ""
    return text + (f", hearing {model.watched[hears].name}" if hears >= 0 else "")


def _ims(seed: int) -> Lines:
    model, snapshots = machines.model_of("ims", seed), machines.ims(seed)
    history = _commissioned(model, (one for when, one in snapshots.items() if when < IMS_FIRST_DAY_ENDS))
    later = {when: one for when, one in snapshots.items() if when >= IMS_FIRST_DAY_ENDS}
    times = [when for when, one in later.items() for _ in one.verdicts]
    course = follow(history, Results.joined(list(later.values())))
    for index, bearing in enumerate(history.bearings):
        conditions = course.conditions[:, index]
        events = [_first(conditions == condition) for condition in (Condition.CAUTION, Condition.ALARM)]
        told = "; ".join(f"{times[at]} {_state(model, course, at, index)}" for at in events if at is not None)
        yield f"IMS {bearing.name}: {told or 'never caution'}; ends in {_state(model, course, -1, index)}."
    hours = [int(when[8:10]) * 24 + int(when[11:13]) + int(when[14:16]) / 60 for when in times]
    for left in (72, 41, 20, 3):
        at = int(np.abs(np.subtract(hours, hours[-1] - left)).argmin())
        severities = ", ".join(f"{one:.2f}" for one in course.severity[at])
        yield f"IMS severities with {left} hours left: {severities}."


def _rms_alarm(run: machines.Run, decibels: float) -> int | None:
    """Three snapshots in a row, as the history needs at least."""
    over = run.rms[FEMTO_COMMISSIONING:] > run.rms[:FEMTO_COMMISSIONING].mean() * 10 ** (decibels / 20)
    first = _first(np.convolve(over, np.ones(3))[: len(over)] == 3)
    return None if first is None else FEMTO_COMMISSIONING + first


def _early(alarms: Sequence[int | None], runs: Iterable[machines.Run]) -> int:
    return sum(at is not None and at < run.quiet_until for at, run in zip(alarms, runs, strict=True))


def _femto(seed: int) -> Lines:
    model, runs = machines.model_of("femto", seed), machines.femto(seed)
    courses = []
    for run in runs.values():
        history = _commissioned(model, [run.results.take(slice(FEMTO_COMMISSIONING))])
        courses.append(follow(history, run.results.take(slice(FEMTO_COMMISSIONING, None))))
    firsts = [_first(course.conditions[:, 0] == Condition.ALARM) for course in courses]
    ours = [None if at is None else FEMTO_COMMISSIONING + at for at in firsts]
    # The peer's threshold is the lowest that raises no more early alarms, found on these very runs.
    for decibels in np.arange(0.5, 30, 0.5):
        plain = [_rms_alarm(run, decibels) for run in runs.values()]
        if _early(plain, runs.values()) <= _early(ours, runs.values()):
            break
    for (name, run), course, *alarms in zip(runs.items(), courses, ours, plain, strict=True):
        minutes = [
            "none" if at is None else f"{(len(run.rms) - at) * FEMTO_SECONDS / 60:.1f}" for at in alarms
        ]
        yield (
            f"FEMTO {name}: ends in {_state(model, course)}; alarm at snapshot {alarms[0]} (quiet until "
            f"{run.quiet_until}); minutes of warning {minutes[0]}, and by RMS {minutes[1]}."
        )
    yield f"FEMTO: {_early(ours, runs.values())} early alarms; the RMS threshold is +{decibels} dB."


def _gearbox(seed: int) -> Lines:
    model, files = machines.model_of("gearbox", seed), machines.gearbox(seed)
    history = _commissioned(model, (files[f"sound-{load}0"] for load in range(0, 10, 2)))
    for gears, loads in (("sound", range(1, 10, 2)), ("broken", range(10))):
        course = _afresh(history, Results.joined([files[f"{gears}-{load}0"] for load in loads]))
        alarms = course.conditions == Condition.ALARM
        yield (
            f"Gearbox, {gears} gears: {(course.conditions == Condition.NORMAL).mean():.1%} normal, "
            f"{alarms.mean():.1%} alarm, {(alarms & (course.faults != 0)).mean():.1%} naming a fault."
        )


def _helicopter(seed: int) -> Lines:
    model, files = machines.model_of("helicopter", seed), machines.helicopter(seed)
    quiet = {name: one for name, one in files.items() if name.startswith("quiet")}
    for name, results in files.items():
        history = _commissioned(model, (one for other, one in quiet.items() if other != name))
        held_out = ", left out of commissioning," if name in quiet else ""
        yield f"Helicopter {name}{held_out} ends in {_state(model, _afresh(history, results))}."


def _cwru(seed: int) -> Lines:
    model, records = machines.model_of("cwru", seed), machines.cwru(seed)
    sound = Results.joined([record.results.each[1 - record.damaged] for record in records])
    faulty = (sound.verdicts >= FIRST_LABEL) & (sound.verdicts != model.verdicts.index("healthy"))
    yield (
        f"CWRU's sound end, uncommissioned: named faulty in {faulty.mean():.1%} of {len(faulty)} windows, "
        f"and hearing its neighbour in {(sound.reasons == Reason.NEIGHBOUR).mean():.1%}."
    )
    for label in ("inner", "outer", "ball"):
        own = Results.joined([one.results.each[one.damaged] for one in records if one.label == label])
        recall = (own.verdicts == model.verdicts.index(label)).mean()
        yield (
            f"CWRU's damaged end, {label}: recall {recall:.3f}; "
            f"{(own.reasons == Reason.NEIGHBOUR).mean():.1%} put down to the neighbour."
        )


def _healthy_windows(model: Model, count: int, rng: np.random.Generator) -> Results:
    """Indicators drawn for a sound machine whose load changes about every minute, and which is knocked."""
    plan = History(model).plan
    shape, levels_each = (count, plan.bearings), len(plan.indicators) - plan.lines
    loads = rng.uniform(-1, 1, count + 1)[np.cumsum(rng.random(count) < 1 / 30)]
    knocked = rng.random(shape) < 1 / 100
    # A line is the best of many tries, so its tail is Gumbel's. Load moves it by 1 dB, and levels by 4.
    lines = 6 + rng.gumbel(0, 0.5, (*shape, plan.lines)) + loads[:, None, None]
    levels = rng.normal(-20, 0.7, (*shape, levels_each)) + 4 * loads[:, None, None]
    levels += (knocked * rng.uniform(5, 30, shape))[..., None]
    verdicts = np.where(knocked, UNKNOWN, model.verdicts.index("healthy"))
    rpm = rng.uniform(1900, 2100, count)
    return drawn_results(model, np.dstack([lines, levels]), verdicts, knocked * Reason.NO_LINE, rpm=rpm)


def _false_alarms(seed: int) -> Lines:
    model, rng = machines.model_of("ims", seed), np.random.default_rng(seed)
    hours_each, windows_an_hour = 10, round(3600 * model.sample_rate / model.window)
    for rate in (1e-3, 0.1):
        alarms, cautious, seconds = 0, 0.0, 0.0
        for _ in range(HOURS // hours_each):
            history = _commissioned(model, [_healthy_windows(model, 60, rng)])
            history.configure(msgspec.structs.replace(history.settings, false_alarms_per_hour=rate))
            for results in (_healthy_windows(model, windows_an_hour, rng) for _ in range(hours_each)):
                start = time.process_time()
                conditions = follow(history, results).conditions
                seconds += time.process_time() - start
                alarms += int((conditions[-1] == Condition.ALARM).sum())
                cautious += (conditions == Condition.CAUTION).mean() / HOURS
                history.maintain()
        yield (
            f"Drawn indicators of four bearings for {HOURS} hours, commissioned on 60 windows every "
            f"{hours_each}: {alarms} false alarms where {rate:g} an hour allows {rate * HOURS:g}; caution "
            f"{cautious:.2%} of the time; {HOURS * windows_an_hour / seconds:,.0f} windows a second."
        )


CASES: dict[str, Callable[[int], Lines]] = {
    "ims": _ims,
    "femto": _femto,
    "gearbox": _gearbox,
    "helicopter": _helicopter,
    "cwru": _cwru,
    "false-alarms": _false_alarms,
}


def run(cases: Sequence[str] = (), seed: int = SEED) -> str:
    names = cases or (list(CASES) if "BEARINGWATCH_DATA" in os.environ else ["false-alarms"])
    return "\n".join(f"- {line}" for name in names for line in CASES[name](seed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="|".join(CASES))
    parser.add_argument("--seed", type=int, default=SEED)
    arguments = parser.parse_args()
    print(run(arguments.cases, arguments.seed))
