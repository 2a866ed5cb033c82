"""Our kernels in PyTorch's dispatcher: installing them, switching them, and what they have seen."""

import importlib
import warnings
from collections.abc import Callable
from typing import Any

import torch

from poolir import _core
from poolir._compile import compiler_lock
from poolir._imports import when_imported
from poolir._report import Entry, Log, Report
from poolir.torch import _planner, _stock, _version

_obstacle: str | None = None
_replaced: list[str] = []
_log = Log()
_is_enabled = False


def _use_up_override_warning() -> None:
    """PyTorch warns of the first kernel that is overridden, from C++ straight to stderr."""
    library = torch.library.Library("poolir", "FRAGMENT")
    library.define("overridden() -> ()")
    with warnings.catch_warnings(action="ignore"):
        for _ in range(2):
            library.m.impl("overridden", "CPU", print, False)
    library._destroy()


def _try_to_install() -> str:
    try:
        _stock.check_schemas()
        _replaced[:] = _stock.replaced_ops()
        _use_up_override_warning()
        _core.torch_set_planner(_planner.Plan)
        ops = [op for op in _stock.SCHEMAS if op not in _replaced]
        _core.torch_install(torch._C.__file__, ops, _version.IS_TESTED)
    except RuntimeError as error:
        return f"PyTorch {torch.__version__} differs from the releases that poolir knows: {error}"
    return ""


def _install() -> str:
    """Install our kernels once. Return why this PyTorch cannot take them, or nothing."""
    global _obstacle
    if _obstacle is None:
        with compiler_lock:
            _obstacle = _try_to_install() if _obstacle is None else _obstacle
    return _obstacle


def run(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a function of PyTorch with its poolings, and their gradients, on our kernels."""
    if obstacle := _install():
        warnings.warn(f"poolir leaves pooling to PyTorch: {obstacle}", stacklevel=1)
    return _core.torch_call(function, *arguments)


def _add_inductor_pass() -> None:
    importlib.import_module("poolir.torch._inductor").add_pass()


def is_enabled() -> bool:
    return _is_enabled


def _switch(on: bool) -> bool:
    """Return the state before."""
    global _is_enabled
    if on and (obstacle := _install()):
        raise RuntimeError(obstacle)
    if on:
        when_imported("torch._inductor", _add_inductor_pass)
    before, _is_enabled = _is_enabled, on
    _core.torch_set_enabled(on)
    return before


class _Switched:
    """At the end of a `with`, it puts back the state from before the call that made it."""

    def __init__(self, on: bool) -> None:
        self._before = _switch(on)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        _switch(self._before)


def enable() -> _Switched:
    """Run every pooling on the CPU on poolir, in all threads, from now on or within a `with`."""
    return _Switched(True)


def disable() -> _Switched:
    """Leave pooling to PyTorch again, from now on or within a `with`."""
    return _Switched(False)


def report(clear: bool = False) -> Report:
    """Return which poolings ran where and why. With `clear`, the next report starts afresh."""
    for op, problem, reason, calls, seconds in _core.torch_take_counts():
        _log.record(op, problem, "PyTorch" if reason else "poolir", reason, calls, seconds)
    left = (Entry(op, "any", "PyTorch", _stock.REPLACED, 0) for op in _replaced)
    return Report((*_log.report(clear), *left))
