"""Channels that take turns need little more RAM than one. The vectors check their bits."""

import numpy as np

from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.targets.running import run_program
from bearingwatch.codegen.targets.toolchain import find_toolchain

from .building import PROGRAMS
from .models import design, model_of


def test_four_channels_in_turns_need_about_a_quarter_of_the_ram(target, tmp_path):
    generated = generate(model_of([design("envelope", 24_000)], channels=4), tmp_path / "out")
    toolchain = find_toolchain(target("host"))
    main = toolchain.compile_support(PROGRAMS / "work_spaces.c", tmp_path, [f"-I{generated.folder}"])
    answer = run_program(target("host"), toolchain.link_program([main], tmp_path))
    together, in_turns = np.frombuffer(answer, np.uint32)

    assert in_turns < 0.3 * together
