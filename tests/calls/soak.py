"""soak.py CALLS: half from four threads, and half from four more in a child forked beside them.

Each process prints how many pages it gained after its first calls, and fails on a wrong result.
"""

import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from calls.aot.ops import add_mirror, multiply_add

ROUND = 5000


def call(count):
    small, large = np.ones(16), np.ones(100_000)
    for _ in range(count // ROUND):
        total = np.zeros(16)
        for _ in range(ROUND - 2):
            total = multiply_add(small, small, total)
        assert (total == ROUND - 2).all()
        large[:] = 1
        add_mirror(large)  # with OpenMP's threads, and a temporary
        assert (large == 2).all()
        try:
            add_mirror(small[::2])
        except ValueError:
            continue
        raise AssertionError("a strided array was not refused")


def pages():
    return int(Path("/proc/self/statm").read_text().split()[1])


def soak(count, meanwhile):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, [4 * ROUND] * 4))
        before = pages()
        running = [pool.submit(call, count // 4) for _ in range(4)]
        meanwhile()
        for each in running:
            each.result()
        print(pages() - before, flush=True)


def fork():
    if (child := os.fork()) == 0:
        soak(CALLS // 2, lambda: None)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


CALLS = int(sys.argv[1])
warnings.simplefilter("ignore", DeprecationWarning)  # of a fork beside threads
soak(CALLS // 2, fork)
