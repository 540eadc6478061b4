"""Worker processes."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from cmreport.utils.processes import WorkerDeath, get_process_context, map_in_processes


def test_results_keep_the_order_of_items():
    assert list(map_in_processes(math.isqrt, [n * n for n in range(20)], 2)) == list(range(20))


def test_each_dead_worker_is_replaced():
    assert list(map_in_processes(os._exit, [3, 4], 1)) == [WorkerDeath(3), WorkerDeath(4)]


def test_exception_propagates():
    with pytest.raises(ValueError, match="nonnegative"):
        list(map_in_processes(math.isqrt, [-1], 1))


def test_process_with_threads_does_not_fork():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(get_process_context).result().get_start_method() == "spawn"
