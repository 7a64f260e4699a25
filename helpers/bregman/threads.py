"""Share blocks of work among as many threads as BLAS is allowed, so `threadpool_limits` governs both."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

BLOCKS_A_THREAD = 8  # with fewer, starting the thread costs more than it saves


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def map_blocks(work: Callable[[slice], Result], blocks: Sequence[slice]) -> list[Result]:
    """`work` on each block, in order. The blocks do not depend on the number of threads."""
    threads = len(blocks) // BLOCKS_A_THREAD
    if threads > 1:
        threads = min([threads, *(library["num_threads"] for library in _blas().info())])
    if threads <= 1:
        return [work(block) for block in blocks]
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))
