"""Runs many small jobs on the cores that they can keep busy."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from typing import Any, cast

from .errors import PierwatchError


def in_processes(calls: Iterable[tuple[Any, ...]], most_workers: int) -> Iterator[Any]:
    """The results of (function, *arguments) calls, in order. For fewer than two workers, they run here."""
    if most_workers < 2:
        yield from (function(*arguments) for function, *arguments in calls)
        return
    import joblib  # slow to import, and small jobs do without it

    workers = joblib.Parallel(min(most_workers, joblib.cpu_count()), return_as="generator", max_nbytes=None)
    try:
        yield from cast(Iterator[Any], workers(joblib.delayed(_call_in)(os.getcwd(), *call) for call in calls))
    except BrokenExecutor as error:
        raise PierwatchError("a worker process died, perhaps for lack of memory") from error


def _call_in(folder: str, function: Callable[..., Any], *arguments: Any) -> Any:
    os.chdir(folder)  # workers outlive a job, and the next one's relative paths may start elsewhere
    return function(*arguments)
