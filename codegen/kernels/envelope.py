"""The envelope stage's schedule, for a machine that has no deadlines."""

from collections.abc import Sequence
from itertools import groupby

from bearingwatch.runtime.features.envelope.schedule import Loop, Task


def unpaused(tasks: Sequence[Task]) -> list[Loop]:
    """The loops as they were before they were cut into pieces."""
    runs = groupby((task.loop for task in tasks), lambda loop: (loop.job, loop.band, loop.level))
    return [cut[0]._replace(end=cut[-1].end) for cut in (list(run) for _, run in runs)]
