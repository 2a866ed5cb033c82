"""Kernels are compiled once, their number is bounded, and threads and children can share them."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import poolir
import pytest
from machines import not_emulated
from poolir import _dispatch, _functions, _kernels, _ops


@pytest.fixture
def compiled(monkeypatch):
    """The texts that are compiled, starting from an empty cache."""
    texts = []
    monkeypatch.setattr(_kernels, "_kernels", {})
    monkeypatch.setattr(_kernels, "_sets", {})
    for run in (_functions.run_forward, _functions._run_gradient, _functions._run_unpool):
        monkeypatch.setattr(run.__self__, "_calls", {})
    monkeypatch.setattr(_kernels, "MAX_SHAPES", 2)
    monkeypatch.setattr(_kernels, "MAX_CHANNEL_COUNTS", 2)
    monkeypatch.setattr(
        _kernels, "compile", lambda text: texts.append(text) or poolir.compile(text)
    )
    return texts


def check_row_sums(shape, width=2):
    x = np.arange(np.prod(shape), dtype=np.float64).reshape(shape)
    expected = np.lib.stride_tricks.sliding_window_view(x, width, axis=3).sum(axis=4)
    np.testing.assert_array_equal(poolir.pool2d(x, "avg", (1, width), 1, divisor=1), expected)


def test_one_kernel_serves_every_spelling(compiled):
    x = np.ones((1, 1, 6, 7))
    for kernel in (3, 3, (3, 3), np.array([3, 3])):
        poolir.pool2d(x, "min", kernel)
    assert len(compiled) == 1


def test_new_sizes_stop_compiling(compiled):
    for size in range(2, 40):
        check_row_sums((size % 3, 3, size, size))
    assert ["memref<?x3x?x?xf64>" in text for text in compiled] == [False, False, True]


def test_new_sizes_do_not_return_to_python(compiled, monkeypatch):
    for size in range(2, 5):
        check_row_sums((1, 3, size, size))
    monkeypatch.setattr(_ops.Pooling, "op", None)
    monkeypatch.setattr(_dispatch.Dispatcher, "_bind", None)
    for size in range(5, 20):
        check_row_sums((size, 3, size, size))


def test_new_output_sizes_stop_compiling(compiled):
    for size in range(2, 12):
        x = np.arange(3.0 * size)
        assert poolir.adaptive_pool1d(x, "min", size).tolist() == x[::3].tolist()
    assert len(compiled) == 3


def test_new_channel_counts_stop_compiling(compiled):
    for channels in range(4, 40):
        check_row_sums((1, channels, 2, 5))
    assert ["memref<?x?x?x?xf64>" in text for text in compiled] == [False, False, True]


@pytest.mark.parametrize("output_size", [1, 2])
def test_indices_and_gradients_on_dynamic_kernels(compiled, output_size):
    for size in range(4, 12, 2):
        x = np.arange(size * size, dtype=np.float32).reshape(1, 1, size, size)
        y, indices = poolir.adaptive_pool2d(x, "max", output_size, return_indices=True)
        dx = poolir.adaptive_pool2d_grad(y, x, "max", output_size, indices=indices)
        np.testing.assert_array_equal(y, indices)
        np.testing.assert_array_equal(dx, np.where(np.isin(x, y), x, 0))
        np.testing.assert_array_equal(dx, poolir.unpool2d(y, indices, size))
    assert len(compiled) == 9


def test_arrays_of_one_shape_in_other_orders_get_other_kernels(compiled):
    """All axes are equally long, so only their order and their gaps tell the arrays apart."""
    for size in range(4, 8):
        whole = np.random.default_rng(size).random((size, size, size, size + 1))
        for array in (whole[..., 1:].copy(), whole[..., 1:]):
            for order in [(0, 1, 2, 3), (0, 1, 3, 2), (0, 3, 1, 2), (0, 3, 2, 1)]:
                x = array.transpose(order)
                expected = np.maximum(x[..., :-1], x[..., 1:])
                np.testing.assert_array_equal(poolir.pool2d(x, "max", (1, 2), 1), expected)


def test_the_cache_is_bounded(compiled, monkeypatch):
    monkeypatch.setattr(_kernels, "MAX_KERNELS", 2)
    for width in range(3, 7):
        check_row_sums((1, 1, 1, 9), width)
    assert list(_kernels._kernels) == compiled[-2:]


def test_threads_compile_a_kernel_once(compiled):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(check_row_sums, [(2, 8, 100, 200)] * 16))
    assert len(compiled) == 1


@not_emulated("qemu 7.2 aborts when the child of a threaded process starts a thread")
def test_fork_while_another_thread_compiles(monkeypatch):
    check_row_sums((4, 8, 100, 200))  # Starts the runtime's threads.
    started = threading.Event()
    monkeypatch.setattr(_kernels, "compile", lambda text: started.set() or poolir.compile(text))
    with ThreadPoolExecutor(1) as thread:
        compiling = thread.submit(check_row_sums, (1, 1, 1, 50), 11)
        assert started.wait(60)
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=check_row_sums, args=((4, 8, 100, 201), 12), daemon=True)
        child.start()
        child.join(60)
        compiling.result()
    assert child.exitcode == 0
