"""Running one function over many inputs: on this machine's cores, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import TypeVar

from judgekit.errors import InputError
from judgekit.messages import option

A = TypeVar("A")
B = TypeVar("B")


@contextmanager
def _executor(scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """Open an executor, and say how many tasks it runs at once."""
    if not scheduler:
        from concurrent.futures import ProcessPoolExecutor

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        if os.name == "nt":
            cores = min(cores, 61)  # the most that ProcessPoolExecutor takes on Windows
        with ProcessPoolExecutor(cores) as processes:
            yield processes, cores
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f"{option('scheduler', scheduler)} needs Dask. Install judgekit with its `dask` extra."
        ) from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}. Check the address.") from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise InputError(f"The Dask scheduler at {scheduler} has no workers. Start some, then run again.")
        yield client.get_executor(pure=False), threads


def spread(work: Callable[[A], B], inputs: Iterable[A], scheduler: str | None) -> Iterator[B]:
    """Map `work` over the inputs, in order. Only a few results wait at a time, so memory stays flat."""
    with _executor(scheduler) as (workers, width):
        running: deque[Future[B]] = deque()
        try:
            for each in inputs:
                running.append(workers.submit(work, each))
                if len(running) > 2 * width:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()
