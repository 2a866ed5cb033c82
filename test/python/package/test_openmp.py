"""Kernels on a team of GNU OpenMP, which is what PyTorch's wheels run on."""

import ctypes
import platform

import numpy as np
import poolir
import pytest
from poolir import _core

UPWARD = {"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()]


@pytest.fixture
def team():
    start = ctypes.cast(ctypes.CDLL("libgomp.so.1").GOMP_parallel, ctypes.c_void_p).value
    threads = poolir.get_num_threads()
    _core.use_openmp_team(start, 4)
    yield
    _core.use_openmp_team(0, 0)
    poolir.set_num_threads(threads)


def test_v6_the_team_rounds_as_its_caller_does(team):
    x = np.random.default_rng(0).random((16, 64, 64, 64), np.float32)
    libm = ctypes.CDLL("libm.so.6")

    def average(threads, rounding):
        poolir.set_num_threads(threads)
        libm.fesetround(rounding)
        try:
            return poolir.pool2d(x, "avg", 5, 1)
        finally:
            libm.fesetround(0)

    nearest, upward = average(4, 0), average(1, UPWARD)
    assert not np.array_equal(nearest, upward)
    assert np.array_equal(average(4, UPWARD), upward)
    assert np.array_equal(average(4, 0), nearest)
