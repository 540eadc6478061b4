"""Runs tasks on a bounded thread pool."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
lazy from concurrent.futures import Future, ThreadPoolExecutor

_MAX_WORKER_COUNT = 4  # with more, reading is the bottleneck and only memory grows


def get_worker_count() -> int:
    return min(_MAX_WORKER_COUNT, os.process_cpu_count() or 1)


def map_ordered[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `function(item)` in the order of `items`, and consume only a few items ahead."""
    worker_count = get_worker_count()
    futures: deque[Future[R]] = deque()
    with ThreadPoolExecutor(worker_count) as pool:
        try:
            for item in items:
                futures.append(pool.submit(function, item))
                if len(futures) > worker_count + 1:
                    yield futures.popleft().result()
            while futures:
                yield futures.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
