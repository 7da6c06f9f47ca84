"""Timing on the workstation."""

import resource
import subprocess
import sys
import time
import timeit
from collections.abc import Callable


def processor_time() -> float:
    """Of this process and of its children that have ended. Other load on the machine barely moves it."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def fastest(
    work: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Seconds, at best. The first run warms the caches, and is among those tried."""
    return min(timeit.repeat(work, timer=clock, number=1, repeat=repeats))


def python(*arguments: object) -> None:
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def command_line(*arguments: object) -> None:
    python("-m", "bearingwatch", *arguments)
