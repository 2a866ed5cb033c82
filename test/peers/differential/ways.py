"""The five ways into poolir. Each runs a program without poolir, and then with it."""

import contextlib
import ctypes
import platform
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# PyTorch goes first, as it may need a newer C++ library than IREE would load.
from differential import in_jax, in_torch

# isort: split
import iree.compiler
import iree.runtime
import numpy as np
import poolir.iree
import poolir.jax
import poolir.torch
from commands import BIN, pool_compile, run
from iree.compiler.tools.binaries import find_tool

_BASELINE = f"{platform.machine()}-unknown-linux-gnu"
_GAVE_UP = re.compile("pool-compile ended|IREE refuses")
_NOT_ELEMENTWISE = re.compile(
    r'"stablehlo\.(case|convolution|custom_call|if|iota|pad|reduce|reverse|select_and|slice|while)'
)


class StockError(Exception):
    """The program does not work without poolir."""


class Trial(NamedTuple):
    samples: list
    stock: list
    """The results for each sample without poolir."""
    with_poolir: Callable
    """Gives those with poolir, and whether it took a pooling."""
    second_opinion: Callable = list
    """Gives another compiler's results for the IR that poolir gets, unless those are `stock`."""


@contextlib.contextmanager
def _without_poolir():
    try:
        yield
    except Exception as error:
        raise StockError(str(error).strip()[:300]) from error


def _in_torch(program, samples):
    return [in_torch.run(program, *sample) for sample in samples]


def _switched(front, run_all, program):
    samples = list(program.samples(program.dynamic_axes))

    def with_poolir():
        front.report(clear=True)
        with front.enable():
            results = run_all(program, samples)
        return results, any(entry.ran_in == "poolir" for entry in front.report(clear=True))

    with _without_poolir():
        return Trial(samples, run_all(program, samples), with_poolir)


def through_torch(program, rng):
    return _switched(poolir.torch, _in_torch, program)


def through_jax(program, rng):
    return _switched(poolir.jax, in_jax.run, program)


def _torch_form(program, rng):
    """What torch-mlir is asked for, or None where JAX is the front end.

    Only JAX exports gradients and control flow, and only torch-mlir dynamic images.
    """
    has_control_flow = any(step.op in ("loop", "choose") for step in program.steps)
    if program.has_gradient or (has_control_flow and 2 not in program.dynamic_axes):
        return None
    forms = ["linalg-on-tensors"] + [None, None, "tosa"] * (not program.dynamic_axes)
    return rng.choice(forms)


def _run_in_iree(code, samples):
    function = iree.runtime.load_vm_flatbuffer(code, driver="local-task").main
    for sample in samples:
        results = function(*sample)
        results = results if isinstance(results, tuple) else [results]
        yield [each.to_host().copy() for each in results]


def _iree_options(cpu):
    return {"target_backends": ["llvm-cpu"], "extra_args": [f"--iree-llvmcpu-target-cpu={cpu}"]}


def through_iree(program, rng):
    form, options = (
        _torch_form(program, rng),
        _iree_options(rng.choice(("host", "host", "generic"))),
    )
    # IREE has no windows over StableHLO's dynamic shapes.
    samples = list(program.samples(program.dynamic_axes if form else ()))

    def with_poolir():
        code = poolir.iree.compile_str(text, **options)
        return list(_run_in_iree(code, samples)), b"pool_kernel_" in code

    with _without_poolir():
        text = in_torch.export(program, form) if form else in_jax.export(program, False)
        code = iree.compiler.compile_str(text, **options)
        return Trial(samples, list(_run_in_iree(code, samples)), with_poolir)


def through_torch_dialect(program, rng):
    """IREE alone compiles few gradients of poolings, so PyTorch gives the results to compare."""
    samples = list(program.samples(() if program.has_gradient else program.dynamic_axes))
    options = _iree_options("host")
    with _without_poolir():
        text, stock = in_torch.export_raw(program), _in_torch(program, samples)
        # This fails only if IREE alone does.
        poolir.iree.report(clear=True)
        code = poolir.iree.compile_str(text, **options)
        if b"pool_kernel_" not in code:
            stock = list(_run_in_iree(code, samples))

    def with_poolir():
        assert not [each for each in poolir.iree.report() if _GAVE_UP.match(each.reason)]
        return list(_run_in_iree(code, samples)), b"pool_kernel_" in code

    def second_opinion():
        with contextlib.suppress(iree.compiler.CompilerToolError):
            return list(_run_in_iree(iree.compiler.compile_str(text, **options), samples))
        return []

    return Trial(samples, stock, with_poolir, second_opinion)


def _imported(text):
    flags = ("--allow-unregistered-dialect", "--pool-import-network", "--mlir-print-op-generic")
    return run(BIN / "pool-opt", *flags, stdin=text)


def _iree_opt(text, *passes):
    flags = ("--allow-unregistered-dialect", "--mlir-print-op-generic")
    with _without_poolir():
        return run(find_tool("iree-opt"), *flags, *passes, stdin=text)


def _as_lowerable(stablehlo, is_dynamic):
    """If there are other ops than poolings and elementwise ones, IREE's first stage lowers them."""
    generic = _iree_opt(stablehlo, "--inline")
    if not _NOT_ELEMENTWISE.search(_imported(generic)):
        return generic
    # That stage refuses dynamic windows, and refuses or garbles the gradient of a maximum.
    if is_dynamic or "select_and_scatter" in stablehlo:
        stablehlo = _imported(generic)
    text = _iree_opt(stablehlo, "--inline", "--iree-stablehlo-input-transformation-pipeline")
    if own := re.search(r'"(flow|iree\w*|stablehlo|util)\.\w+"', text):
        raise StockError(f"the lowering leaves {own[0]}")
    return text


def _call_object(text, target, samples, like):
    """Calls @main through its C wrapper. The results have the shapes of `like`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        header = pool_compile(text, folder / "main.h", target, "header").read_text()
        code = pool_compile(text, folder / "main.o", target)
        run("cc", "-shared", code, "-lm", "-o", folder / "main.so")
        function = ctypes.CDLL(folder / "main.so").poolir_main
    parameters = re.search(r"poolir_main\(([^)]*)\)", header)[1]
    for sample, shapes in zip(samples, like, strict=True):
        arrays = {"arg": sample, "result": [np.full(y.shape, np.nan, np.float32) for y in shapes]}
        pointers = [
            ctypes.c_void_p(each.ctypes.data) for group in arrays.values() for each in group
        ]
        sizes = [
            ctypes.c_int64(arrays[group][int(number)].shape[int(axis)])
            for group, number, axis in re.findall(r"(arg|result)(\d+)_size(\d+)", parameters)
        ]
        assert function(*pointers, *sizes) == 0
        yield arrays["result"]


def through_pool_compile(program, rng):
    form, target = _torch_form(program, rng), rng.choice(("host", "host", _BASELINE))
    samples = list(program.samples(program.dynamic_axes[: None if form else 1]))
    with _without_poolir():
        if form:
            text, stock = in_torch.export(program, form), _in_torch(program, samples)
        else:
            text = in_jax.export(program, bool(program.dynamic_axes))
            stock = in_jax.run(program, samples)
    if "tm_tensor." in text:
        raise StockError("torch-mlir leaves an op of its own")
    if not form:
        text = _as_lowerable(text, bool(program.dynamic_axes))

    def second_opinion():
        with contextlib.suppress(iree.compiler.CompilerToolError):
            code = iree.compiler.compile_str(text, **_iree_options("host"))
            return list(_run_in_iree(code, samples))
        return []

    def with_poolir():
        return list(_call_object(text, target, samples, stock)), '"pool.' in _imported(text)

    return Trial(samples, stock, with_poolir, second_opinion)


WAYS = {
    "torch": through_torch,
    "jax": through_jax,
    "iree": through_iree,
    "torch-dialect": through_torch_dialect,
    "pool-compile": through_pool_compile,
}
