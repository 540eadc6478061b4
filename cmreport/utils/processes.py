"""Worker processes that exit with their parent and fail independently.

`ProcessPoolExecutor` does neither, and its manager thread makes a later fork unsafe.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkContext, SpawnContext
from multiprocessing.process import BaseProcess
from typing import Any
lazy import traceback


@dataclass(frozen=True)
class WorkerDeath:
    """The result of an item whose worker exited. A negative `exit_code` is a signal number."""

    exit_code: int | None


def get_process_context() -> ForkContext | SpawnContext:
    """Fork shares the imports, but is safe only in a single-threaded process. Importing pyarrow starts a thread."""
    if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
        return multiprocessing.get_context("fork")
    return multiprocessing.get_context("spawn")


def exit_with_parent() -> None:
    """End this child process when its parent ends, even by SIGKILL. The parent alone handles SIGINT."""

    def wait_and_exit(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, args=(multiprocessing.parent_process(),), daemon=True).start()


def map_in_processes[T, R](
    function: Callable[[T], R],
    items: Iterable[T],
    worker_count: int,
    worker_context: AbstractContextManager[Any] | None = None,
) -> Iterator[R | WorkerDeath]:
    """Yield `function(item)` in the order of `items`. Each worker enters its own copy of `worker_context`."""
    pool = _ProcessPool(function, items, worker_context or nullcontext())
    try:
        for index in range(len(pool.pending)):
            while index not in pool.results:
                pool.start_workers(worker_count)
                pool.collect_results()
            result = pool.results.pop(index)
            if isinstance(result, Exception):
                raise result
            yield result
    finally:
        pool.close()


class _ProcessPool:
    def __init__(
        self, function: Callable[[Any], Any], items: Iterable[Any], worker_context: AbstractContextManager[Any]
    ) -> None:
        self.pending = deque(enumerate(items))
        self.results: dict[int, Any] = {}
        self._worker_arguments = function, worker_context
        self._processes: dict[Any, BaseProcess] = {}  # by connection
        self._assigned_indexes: dict[Any, int] = {}  # by connection

    def start_workers(self, worker_count: int) -> None:
        while self.pending and len(self._assigned_indexes) < worker_count:
            context = get_process_context()
            connection, child_connection = context.Pipe()
            process = context.Process(target=_run_worker, args=(child_connection, *self._worker_arguments))
            with child_connection:
                process.start()
            self._processes[connection] = process
            self._assign_item(connection)

    def collect_results(self) -> None:
        connection: Any
        for connection in wait(list(self._assigned_indexes)):
            index = self._assigned_indexes.pop(connection)
            try:
                self.results[index] = connection.recv()
            except EOFError, OSError:
                self._processes[connection].join()
                self.results[index] = WorkerDeath(self._processes[connection].exitcode)
            else:
                self._assign_item(connection)

    def _assign_item(self, connection: Any) -> None:
        """Send the next item in a list, or an empty list to stop the worker."""
        message = []
        if self.pending:
            self._assigned_indexes[connection], item = self.pending.popleft()
            message.append(item)
        with suppress(OSError):  # collect_results detects a dead worker
            connection.send(message)

    def close(self) -> None:
        for connection, process in self._processes.items():
            if connection in self._assigned_indexes:
                process.kill()
            process.join()
            connection.close()


def _run_worker(connection: Connection, function: Callable[[Any], Any], context: AbstractContextManager[Any]) -> None:
    exit_with_parent()
    with context, suppress(EOFError, OSError):
        while message := connection.recv():
            try:
                result = function(*message)
            except Exception as error:
                error.add_note(traceback.format_exc())
                result = error
            connection.send(result)
