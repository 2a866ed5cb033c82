"""poolir.torch beside freed storages, names, signals, other libraries and other releases."""

import importlib
import os
import signal
import sys

import poolir.torch
import pytest
import torch
from commands import run
from poolir._compile import compiler_lock
from poolir.torch import _dispatcher, _planner, _stock
from torch.nn import functional
from torch_runs import forget_plans, take_runs

aten = torch.ops.aten
WINDOWS = ([2, 2], [2, 2], [0, 0], [1, 1], False)
CALLS = {
    "max1d": lambda x, dy, at: functional.max_pool1d(x, 2),
    "max": lambda x, dy, at: functional.max_pool2d(x, 2),
    "avg": lambda x, dy, at: functional.avg_pool2d(x, 2),
    "adaptive": lambda x, dy, at: functional.adaptive_max_pool2d(x, 5),
    "max'": lambda x, dy, at: aten.max_pool2d_with_indices_backward(dy, x, *WINDOWS, at),
    "adaptive avg'": lambda x, dy, at: aten._adaptive_avg_pool2d_backward(dy, x),
    "adaptive max'": lambda x, dy, at: aten.adaptive_max_pool2d_backward(dy, x, at),
}


def outcome(function, *arguments):
    try:
        return function(*arguments).tolist()
    except RuntimeError as error:
        return str(error)


def operands():
    x = torch.randint(9, (9, 24, 24), generator=torch.Generator().manual_seed(0)).float()
    return x, *functional.max_pool2d(x, 2, return_indices=True)


@pytest.mark.parametrize("freed", range(3))
@pytest.mark.parametrize("name", CALLS)
def test_a_freed_storage(name, freed):
    views = [each[1:] for each in operands()]
    views[freed].untyped_storage().resize_(0)
    expected = outcome(CALLS[name], *views)
    with poolir.torch.enable():
        assert outcome(CALLS[name], *views) == expected


@pytest.mark.parametrize("shrunk", [1, 2])
@pytest.mark.parametrize(("kept", "step"), [(0.999, 1), (0.5, 1), (0, 2)])
def test_reading_past_a_storage_is_an_error(shrunk, kept, step, enabled):
    x, *others = operands()
    views = [x[1:], *(each.repeat(1, 1, step)[1:, :, ::step] for each in others)]
    storage = views[shrunk].untyped_storage()
    storage.resize_(int(storage.size() * kept))
    assert "out of bounds for storage" in outcome(CALLS["max'"], *views)


@pytest.mark.skipif(not hasattr(torch.Tensor, "refine_names"), reason="PyTorch has no names")
@pytest.mark.filterwarnings("ignore:Named tensors")
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("requires_grad", [False, True])
def test_names(rank, requires_grad, enabled):
    names = tuple("NCDHW"[: rank + 2])
    x = torch.randn(16, 32, *[8] * rank, names=names, requires_grad=requires_grad)
    pool = getattr(functional, f"max_pool{rank}d")
    assert [y.names for y in (pool(x, 2), *pool(x, 2, return_indices=True))] == [names] * 3


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, ValueError, TimeoutError])
def test_a_signal_handler_raises_while_planning(error, enabled, monkeypatch, request):
    def handle(*_):
        raise error("from the handler")

    def signal_and_compile(*op, compile_=_planner.kernel_for):
        os.kill(os.getpid(), signal.SIGUSR1)
        return compile_(*op)

    monkeypatch.setattr(_planner, "kernel_for", signal_and_compile)
    previous = signal.signal(signal.SIGUSR1, handle)
    request.addfinalizer(lambda: signal.signal(signal.SIGUSR1, previous))
    forget_plans()
    x = torch.ones(8, 24, 24)
    with pytest.raises(error, match="from the handler"):
        functional.avg_pool2d(x, 2)
    assert take_runs() == (["avg_pool2d"], set())


def test_pooling_in_the_middle_of_a_compilation(enabled):
    forget_plans()
    with compiler_lock:
        assert functional.avg_pool2d(torch.ones(8, 24, 24), 2).eq(1).all()
    assert take_runs() == (["avg_pool2d"], set())


EXTENDED = """
import torch, poolir.torch
from torch.nn import functional
library = torch.library.Library("aten", "IMPL")
library.impl("avg_pool2d", lambda x, *_: x + 1, "CPU")
library.impl("max_pool2d_with_indices", lambda x, *_: (x + 2, x.long()), "CPU")
library.impl("max_pool3d", lambda x, *_: x + 3, "CompositeImplicitAutograd")
def show():
    pools = functional.avg_pool2d, functional.max_pool2d, functional.max_pool3d
    print(*(int(pool(torch.zeros(2, 8, n, n), 2).max()) for n in (2, 32) for pool in pools))
with poolir.torch.enable():
    show()
    functional.avg_pool3d(torch.zeros(2, 8, 32, 32), 2)
show()
library._destroy()
show()
print(*(entry.op for entry in poolir.torch.report() if entry.ran_in == "poolir"))
print(*sorted(entry.op for entry in poolir.torch.report() if "library" in entry.reason))
"""


def test_an_earlier_kernel_keeps_its_calls():
    assert run(sys.executable, "-c", EXTENDED).splitlines() == [
        "1 2 3 1 2 3",
        "1 2 3 1 2 3",
        "0 0 0 0 0 0",
        "avg_pool3d",
        "avg_pool2d max_pool1d max_pool2d max_pool2d_with_indices max_pool3d",
    ]


def test_a_later_kernel_gets_its_calls(enabled):
    forget_plans()
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("max_pool2d_with_indices", lambda x, *_: (x + 2, x.long()), "CPU")
        assert functional.max_pool2d(torch.zeros(8, 32, 32), 2).eq(2).all()
    forget_plans()


def test_another_schema_is_refused(monkeypatch):
    def swap_flags(*name, get=torch._C._get_schema):
        return str(get(*name)).replace("count_include_pad", "count_exclude_pad")

    _stock.check_schemas()
    monkeypatch.setattr(torch._C, "_get_schema", swap_flags)
    monkeypatch.setattr(_dispatcher, "_obstacle", None)
    with pytest.raises(RuntimeError, match=r"schema aten::avg_pool2d.*found.*count_exclude_pad"):
        poolir.torch.enable()


def test_an_old_release_is_refused(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.9.1+cpu")
    monkeypatch.delitem(sys.modules, "poolir.torch._version")
    with pytest.raises(ImportError, match=r"2\.10 or later, found 2\.9\.1"):
        importlib.import_module("poolir.torch._version")
