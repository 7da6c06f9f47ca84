"""A design that needs too much memory gives way to the best that fits, and the cost is told."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from bearingwatch.codegen.budget import USUAL_RAM, MemoryBudget
from bearingwatch.codegen.load import describe_load
from bearingwatch.codegen.rendering import Renderer
from bearingwatch.codegen.verification.sizes import measure_sizes
from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import SILENT, NoteKeeper
from bearingwatch.runtime.machine import Bearing, Machine
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import load_recipe
from bearingwatch.trainer.training import economy
from bearingwatch.trainer.training.preparation import design
from workloads.standard import ORDERS, RPM, default_stage, model_around


@pytest.fixture(autouse=True)
def _few_machines(monkeypatch):
    monkeypatch.setattr(economy, "_MOST_MACHINES", 36)


def chosen(budget, rate, sensors=1, window=None):
    """A model of the size that the chosen design gives, and the notes."""
    bearings = tuple(Bearing(f"b{number}", number, ORDERS) for number in range(sensors))
    machine = Machine(bearings, tuple(one.name for one in bearings), rate, (RPM, RPM))
    silence = [Recording(np.zeros((10 * int(rate), 1), np.float32), rate, "", "", rpm=RPM, orders=ORDERS)]
    chooser = economy.Economy(budget, machine, 0, keeper := NoteKeeper(SILENT))
    recipe, window = chooser.choose(silence, load_recipe("envelope"), window)
    best = economy.Design(recipe, design(silence, recipe, window), ())
    return chooser._stand_in(best, silence), keeper.notes


def ram_of(model):
    sizes = measure_sizes(Renderer(model))
    return sizes.ram + sizes.stack


def test_a_design_that_fits_is_kept():
    model, notes = chosen(MemoryBudget(), 12_000.0)
    assert (model.stages[0].outline(), notes) == (default_stage("envelope").outline(), [])


def test_three_channels_at_26667_hz_fit_the_usual_ram_unasked(need):
    need("arm-none-eabi-gcc")
    model, (note,) = chosen(MemoryBudget(), 26_667.0, sensors=3)
    assert ram_of(model) <= USUAL_RAM
    assert model.window == 53_334
    assert "A larger --max-ram gives the usual design" in note


def test_a_machine_that_no_design_fits_to_that_keeps_the_usual_one():
    model, notes = chosen(MemoryBudget(), 26_667.0, sensors=16)
    assert (model.stages[0].capacity, notes) == (4096, [])


@pytest.mark.matrix
def test_a_tighter_budget_is_met_at_a_higher_cost(need):
    need("arm-none-eabi-gcc")
    costs = []
    for limit in (48_000, 24_000):
        model, (note,) = chosen(MemoryBudget(max_ram=limit), 26_667.0)
        assert limit / 2 < ram_of(model) <= limit
        costs.append(float(re.search(r"(\S+) dB less clear", note)[1]))
    assert costs[0] + 1 < costs[1]


def test_a_budget_that_nothing_fits_is_refused_before_training(need):
    need("arm-none-eabi-gcc")
    with pytest.raises(InputError, match=r"needs \d+ bytes of RAM .* the budget is 5000"):
        chosen(MemoryBudget(max_ram=5000), 12_000.0, window=24_000)


def test_the_share_of_a_core_follows_from_the_instructions():
    model = model_around(default_stage("envelope"))  # A window lasts two seconds.

    def told(clock, **counts):
        targets = {f"cortex-{core}": SimpleNamespace(instructions_per_window=n) for core, n in counts.items()}
        return describe_load(model, SimpleNamespace(targets=targets), clock)

    assert "M4F it takes 21 to 30%." in told(10, m4=4_000_000)
    assert "expect 400 to 980%, so it may not keep up;" in told(10, m4=4_000_000)
    assert "Cortex-M3, it takes 40 to 56%." in told(100, m4=4_000_000, m3=80_000_000)
    assert told(80) == ""
