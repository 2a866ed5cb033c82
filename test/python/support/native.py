"""Runs cases through the JIT, in a child process so that a fault fails one test, not the run."""

import ctypes
import faulthandler
import mmap
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import poolir

GUARD_BYTES = 1 << 20
PROT_NONE = 0


def guarded_copy(storage, side):
    """A copy of `storage` between inaccessible pages, touching those on the given side."""
    usable = -(-storage.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    region = np.frombuffer(mmap.mmap(-1, usable + 2 * GUARD_BYTES), np.uint8)
    libc = ctypes.CDLL(None, use_errno=True)
    for start in (0, GUARD_BYTES + usable):
        address = ctypes.c_void_p(region.ctypes.data + start)
        if libc.mprotect(address, ctypes.c_size_t(GUARD_BYTES), PROT_NONE):
            raise OSError(ctypes.get_errno(), "mprotect failed")
    start = GUARD_BYTES + (0 if side == "before" else usable - storage.nbytes)
    copy = region[start : start + storage.nbytes].view(storage.dtype)
    copy[...] = storage
    return copy


def same_bits(first, second):
    return np.array_equal(first.view(np.uint8), second.view(np.uint8))


def execute(text, target, options, operands, results, side, thread_counts):
    """The distinct runs of one call per thread count, each as every operand's storage afterwards.

    The last `results` operands are `out=`.
    """
    function = poolir.compile(text, target=target, options=options)["f"]
    runs = []
    for threads in thread_counts:
        poolir.set_num_threads(threads)
        storages = [guarded_copy(operand.storage, side) for operand in operands]
        views = [operand.view(storage) for operand, storage in zip(operands, storages, strict=True)]
        if results:
            function(*views[:-results], out=tuple(views[-results:]) if results > 1 else views[-1])
        else:
            function(*views)
        if not any(all(map(same_bits, run, storages)) for run in runs):
            runs.append([storage.copy() for storage in storages])
    return runs


class NativeRunner:
    def __init__(self):
        self.child = self.start()

    @staticmethod
    def start():
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), faulthandler.enable)

    def close(self):
        self.child.shutdown()

    def run(self, case, target, options, thread_counts):
        results = len(case.outputs) if case.on_tensors else 0
        call = (case.operands, results, case.guard_side, thread_counts)
        try:
            return self.child.submit(execute, case.function("f"), target, options, *call).result()
        except BrokenProcessPool:
            self.child = self.start()
            raise AssertionError("the process died while compiling or running") from None
