"""`--jobs`: work shared out through joblib. Any of its backends, Dask's too, gives the same results."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from bearingwatch.common.errors import InputError

Result = TypeVar("Result")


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
