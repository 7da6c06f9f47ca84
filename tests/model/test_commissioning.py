"""Baselines, evidence and attribution, on drawn indicators."""

from functools import cache

import msgspec
import numpy as np
import pytest

from bearingwatch import InputError, Reason
from bearingwatch.codegen.compiled import history_library
from bearingwatch.codegen.history_engine import follow_in_c
from bearingwatch.codegen.verification.vectors.lives import Maintenance, Scene, lives, results_of
from bearingwatch.runtime.history import Baseline, Condition, History, Settings
from bearingwatch.runtime.history.drawn import drawn_results
from bearingwatch.runtime.machine import Bearing, Machine
from bearingwatch.runtime.model.neighbours import attributed, collide
from bearingwatch.runtime.model.screening import SpeedRange
from bearingwatch.runtime.orders import Orders, Shaft
from hil_tests import models

INVALID, UNKNOWN, HEALTHY, INNER, OUTER = range(5)
A, B, C = range(3)
OTHER_ORDERS = Orders(6.2, 7.8, 4.3, 0.443)


@cache
def machine():
    """A and B are alike, and C is of another type. Each has a sensor."""
    orders = models.ORDERS, models.ORDERS, OTHER_ORDERS
    bearings = tuple(Bearing(name, sensor, orders[sensor]) for sensor, name in enumerate("abc"))
    described = Machine(bearings, ("a", "b", "c"), models.RATE, (models.RPM, models.RPM))
    model = models.model_of([models.design("envelope", 2048)]).for_machine(described)
    return msgspec.structs.replace(model, speed=SpeedRange(3000, 6300, 0.02))


class Rig:
    def __init__(self, commissioning=30, model=None, **settings):
        self.history, self.rng = History(model or machine(), Settings(**settings)), np.random.default_rng(0)
        if commissioning:
            self.run(commissioning, learn=True)

    def windows(self, count, level=0.0, verdict=HEALTHY, reason=0, rpm=6000, **lines):
        """Rises are in decibels, and are broadcast to (count, bearings)."""
        indicators = self.history.indicators
        values = self.rng.normal(0, 0.5, (count, len(self.history.bearings), len(indicators)))
        for index, one in enumerate(indicators):
            values[..., index] += np.add(6, lines.get(one.fault, 0)) if one.fault else np.add(-20, level)
        return drawn_results(self.history.model, values, verdict, reason, rpm=rpm)

    def run(self, count, learn=False, **what):
        return (self.history.commission if learn else self.history.follow)(self.windows(count, **what))

    @property
    def said(self):
        return [(one.condition, one.fault, one.hears) for one in self.history.bearings]

    @property
    def baselines(self):
        return [one.baseline for one in self.history.bearings]


NORMAL = Condition.NORMAL, 0, None


def test_fifteen_windows_commission_a_speed_wherever_it_lies():
    for rpm in np.geomspace(3000, 6300, 23):
        rig = Rig(0)
        rig.run(14, learn=True, rpm=rpm * rig.rng.uniform(0.99, 1.01, 14))
        assert rig.baselines == [Baseline.TOO_LITTLE] * 3
        rig.run(1, learn=True, rpm=rpm)
        assert rig.baselines == [Baseline.LEARNED] * 3
        assert rig.history.bearings[A].speeds == pytest.approx([rpm], rel=0.01)
        assert rig.run(3, rpm=rpm * 1.05).compared.all()


def test_each_speed_has_its_own_baseline_and_others_are_unfamiliar():
    rig = Rig()
    rig.run(20, learn=True, rpm=3100, level=-25)
    rig.run(20, rpm=6000)
    rig.run(20, rpm=3100, level=-25)
    assert rig.said == [NORMAL] * 3
    assert not rig.run(5, rpm=4400, level=-10).compared.any()
    assert rig.said == [(Condition.UNFAMILIAR, 0, None)] * 3
    rig.run(10, rpm=3100, level=[-5, -25, -25])
    assert rig.said[A] == (Condition.ALARM, 0, None)


@pytest.mark.parametrize(
    ("verdict", "reason"), [(INVALID, Reason.FLAT), (INVALID, Reason.STOPPED), (UNKNOWN, Reason.NO_MACHINE)]
)
def test_a_dead_sensor_is_not_learned(verdict, reason):
    rig = Rig(0)
    rig.run(30, learn=True, verdict=[verdict, HEALTHY, HEALTHY], reason=[reason, 0, 0])
    assert rig.baselines == [Baseline.DEAD_SENSOR, Baseline.LEARNED, Baseline.LEARNED]
    assert "30 of 30" in rig.history.bearings[A].explain()


@pytest.mark.parametrize(("rise", "baseline"), [(14, Baseline.PLAIN_FAULT), (7.5, Baseline.LEARNED)])
def test_a_plain_fault_is_never_learned_as_normal(rise, baseline):
    rig, fault = Rig(0), {"verdict": [OUTER, HEALTHY, HEALTHY], "outer": [rise, 0, 0]}
    rig.run(30, learn=True, **fault)
    assert rig.baselines[A] == baseline
    assert (rig.run(30, **fault).conditions[:, A] == Condition.CAUTION).all()
    assert rig.said[A] == (Condition.CAUTION, OUTER, None)


def test_a_faint_line_that_a_bearing_always_had_is_normal():
    rig, faint = Rig(0), {"verdict": [OUTER, HEALTHY, HEALTHY], "outer": [4, 0, 0]}
    rig.run(30, learn=True, **faint)
    rig.run(30, **faint)
    assert rig.said == [NORMAL] * 3


def test_an_alarm_stands_until_maintenance_and_neighbours_only_hear_it():
    rig = Rig()
    course = rig.run(20, outer=[12, 8, 0], level=[4, 1, 0])
    assert (course.conditions[:, A] == Condition.ALARM).tolist() == [False] * 2 + [True] * 18
    assert rig.said == [(Condition.ALARM, OUTER, None), (Condition.CAUTION, 0, A), NORMAL]
    rig.run(60)
    rig.run(20, learn=True)
    rig.history.restore(rig.history.save())
    assert rig.said == [(Condition.ALARM, OUTER, None), NORMAL, NORMAL]

    rig.history.maintain(A)
    rig.run(1)
    assert (rig.said, rig.baselines) == ([NORMAL] * 3, [Baseline.LEARNED] * 3)
    rig.history.maintain(A, replaced=True)
    assert rig.baselines == [Baseline.NONE, Baseline.LEARNED, Baseline.LEARNED]


def test_a_second_fault_is_not_taken_for_the_first():
    rig = Rig()
    rig.run(20, outer=[14, 5, 0], level=[6, 1, 0])
    rig.run(20, outer=[14, 14, 0], inner=[0, 0, 9], level=[6, 6, 0])
    assert rig.said == [(Condition.ALARM, fault, None) for fault in (OUTER, OUTER, INNER)]


def test_a_level_alone_raises_a_caution_and_then_an_alarm_where_it_rose_most():
    rig = Rig()
    rig.run(30, level=[10, 0, 0])
    assert rig.said == [(Condition.CAUTION, 0, None), NORMAL, NORMAL]
    rig.run(30, level=[22, 14, 0])
    assert rig.said == [(Condition.ALARM, 0, None), (Condition.CAUTION, 0, A), NORMAL]


def test_run_in_load_changes_stops_and_knocks_raise_nothing():
    rig = Rig()
    knocks = (np.arange(200) % 5 == 0)[:, None]
    courses = [
        rig.run(100, level=np.linspace(0, -10, 100)[:, None]),
        rig.run(100, level=np.repeat([4, -4, 3, 0], 25)[:, None]),
        rig.run(
            200, level=40 * knocks, verdict=np.where(knocks, UNKNOWN, HEALTHY), reason=Reason.NO_LINE * knocks
        ),
    ]
    assert all((course.conditions == Condition.NORMAL).all() for course in courses)
    rig.run(20, verdict=INVALID, reason=Reason.STOPPED)
    rig.run(5)
    assert rig.said == [NORMAL] * 3


def test_a_sensor_that_fades_is_not_normal():
    rig = Rig()
    assert (rig.run(10, level=[-30, 0, 0]).conditions == [Condition.UNMONITORED, 1, 1]).all()


def test_a_line_in_one_window_of_three_adds_up():
    rig = Rig()
    rig.run(45, outer=np.outer(np.arange(45) % 3 == 0, [10, 0, 0]))
    assert rig.said[A] == (Condition.ALARM, OUTER, None)


def test_severity_is_one_at_the_limit_and_rises_after_the_line_has_stopped():
    rig = Rig(200)
    course = rig.run(20)
    assert (course.severity < 0.5).all()
    limit = (course.limits - course.baselines)[0, A, rig.history.plan.lines :].min()
    assert rig.run(15, level=[limit, 0, 0]).severity[-1, A] == pytest.approx(1, abs=0.05)
    rig.history.maintain()
    steps = [rig.run(20, outer=[15, 0, 0], level=[level, 0, 0]).severity[-1, A] for level in (0, 6, 12, 18)]
    assert np.diff(steps) == pytest.approx([1, 1, 1], abs=0.2)


def test_a_rarer_false_alarm_takes_more_evidence():
    def windows_to_alarm(**settings):
        return int((Rig(**settings).run(30, level=[20, 0, 0]).conditions[:, A] != Condition.ALARM).sum()) + 1

    # ln(sums x windows an hour / rate) nats, at 4.2 a window.
    sums, windows = 3 * (len(History(machine()).indicators) + 1), 3600 * models.RATE / 2048
    for rate in (1e-9, 1e-3, 1):
        assert windows_to_alarm(false_alarms_per_hour=rate) == np.ceil(np.log(sums * windows / rate) / 4.2)
    assert windows_to_alarm(false_alarms_per_hour=1, interval=1e6) == 3


def test_settings_are_saved_and_checked():
    rig, fresh = Rig(false_alarms_per_hour=1e-5, level_rise=4.1), History(machine())
    fresh.restore(rig.history.save())
    assert fresh.settings == Settings(false_alarms_per_hour=1e-5, level_rise=4.1)
    for bad in ({"false_alarms_per_hour": 0}, {"line_rise": np.nan}, {"raise_count": 6}, {"interval": -1}):
        with pytest.raises(InputError, match=next(iter(bad))):
            Settings(**bad)


def test_a_model_with_no_speed_or_geometry_is_watched_by_its_levels():
    rig = Rig(model=models.small_model())
    assert (rig.run(20).conditions == Condition.NORMAL).all()
    rig.run(10, level=15)
    assert rig.said == [(Condition.ALARM, 0, None)]


def test_a_window_s_fault_goes_to_the_bearing_with_the_higher_line():
    def verdicts(verdict, **lines):
        results = Rig(0).windows(1, verdict=verdict, **lines)
        return [int(own.verdicts[0]) for own in attributed(machine(), results.each)]

    assert verdicts([OUTER, OUTER, HEALTHY], outer=[18, 14, 0]) == [OUTER, UNKNOWN, HEALTHY]
    assert verdicts([OUTER, HEALTHY, INNER], outer=[18, 0, 0], inner=[0, 0, 5]) == [OUTER, HEALTHY, UNKNOWN]
    assert verdicts([OUTER, HEALTHY, INNER], outer=[20, 0, 0], inner=[0, 0, 15]) == [OUTER, HEALTHY, INNER]
    assert verdicts([INVALID, OUTER, HEALTHY], outer=[18, 14, 0]) == [INVALID, OUTER, HEALTHY]


def test_an_uncommissioned_neighbour_says_whom_it_hears():
    rig = Rig(0)
    rig.run(5, verdict=[OUTER, UNKNOWN, HEALTHY], reason=[0, Reason.NEIGHBOUR, 0], outer=[12, 6, 0])
    assert rig.said == [(Condition.CAUTION, OUTER, None), (Condition.CAUTION, 0, A), NORMAL]


def test_a_gear_ratio_moves_a_comb_onto_another():
    geared = Shaft(OTHER_ORDERS, models.ORDERS.bpfo / OTHER_ORDERS.bpfi)
    assert collide(Shaft(models.ORDERS), geared)[0].tolist() == [False, True, False, False]


def test_the_compiled_history_gives_python_s_course_and_record(need):
    need("cc")
    model, rng = machine(), np.random.default_rng(1)
    library = history_library(model)
    for events in lives(model, rng).values():
        python, c = History(model), History(model)
        for event in events:
            if isinstance(event, Scene):
                results = results_of(model, event, rng)
                expected = (python.commission if event.learning else python.follow)(results)
                course = follow_in_c(library, c, results, event.learning)
                for name, values in vars(expected).items():
                    np.testing.assert_array_equal(getattr(course, name), values)
            for history in (python, c):
                if isinstance(event, Maintenance):
                    history.maintain(event.bearing, event.replaced)
                elif isinstance(event, Settings):
                    history.configure(event)
        assert c.save() == python.save()
