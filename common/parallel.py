"""Work shared out among threads, or for `--jobs` through joblib, whose backends all give the same results."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from bearingwatch.common.errors import BearingwatchError, InputError, MissingToolError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CALLS_AHEAD = 8


def most_threads() -> int:
    """OMP_NUM_THREADS limits them, as it does NumPy's. Pools of worker processes set it."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(limit), 1) if limit.isdecimal() else os.cpu_count() or 1


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, for work that is done outside Python's lock. Only a few results for each thread are held."""
    threads = min(most_threads(), len(items))
    if threads < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as workers:
        for first in range(0, len(items), threads * _CALLS_AHEAD):
            yield from workers.map(function, items[first : first + threads * _CALLS_AHEAD])


def require_jobs(jobs: int) -> None:
    if jobs < 1 and jobs != -1:
        raise InputError(f"jobs is {jobs}; give a number of workers, or -1 for one on each core")


def starmap(function: Callable[..., Result], calls: Sequence[tuple[Any, ...]], jobs: int) -> Iterator[Result]:
    """The result of each call, in order."""
    require_jobs(jobs)
    if jobs == 1 or len(calls) < 2:
        return (function(*arguments) for arguments in calls)
    from joblib import Parallel, delayed

    return Parallel(jobs, return_as="generator")(delayed(function)(*arguments) for arguments in calls)


def starmap_apart(
    function: Callable[..., Result], calls: Sequence[tuple[Any, ...]], jobs: int
) -> Iterator[tuple[int, Result]]:
    """Each call's number and result as it finishes, never from this process.

    If a worker dies, the calls that had not finished are left out.
    """
    require_jobs(jobs)
    from joblib import Parallel, delayed, effective_n_jobs

    # With one worker joblib would run the calls here, so it gets two, and one call at a time.
    workers = effective_n_jobs(jobs)
    numbered = [delayed(_numbered)(number, function, arguments) for number, arguments in enumerate(calls)]
    try:
        for batch in [numbered] if workers > 1 else ([call] for call in numbered):
            yield from Parallel(max(workers, 2), return_as="generator_unordered", batch_size=1)(batch)
    except Exception as error:
        # Dask's is told by name, since Dask need not be installed.
        if not isinstance(error, BrokenProcessPool) and type(error).__name__ != "KilledWorker":
            raise


def _numbered(number: int, function: Callable[..., Result], arguments: tuple[Any, ...]) -> tuple[int, Result]:
    return number, function(*arguments)


@contextmanager
def on_dask(address: str | None) -> Iterator[None]:
    """Within it, jobs run on the cluster whose scheduler is at `address`, if one is given."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    try:
        from dask.distributed import Client
    except ImportError as error:
        raise MissingToolError("--dask needs Dask: pip install 'dask[distributed]'") from error
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise BearingwatchError(f"no Dask scheduler answers at {address}: {error}") from error
    with client, parallel_config(backend="dask"):
        yield
