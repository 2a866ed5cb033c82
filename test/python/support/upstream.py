"""Runs one TOSA or linalg function through upstream's lowering, and through ours."""

import numpy as np
import poolir
from commands import BIN, run
from operands import element_type

# Generic ops are no pooling ops to poolir, which only compiles their loops.
UPSTREAM = (
    "--pass-pipeline=builtin.module(func.func(tosa-infer-shapes,tosa-to-linalg-named,"
    "tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor,"
    "linalg-generalize-named-ops,canonicalize))"
)


def tensor_type(shape, dtype, dynamic=()):
    sizes = ["?" if dim in dynamic else str(size) for dim, size in enumerate(shape)]
    return f"tensor<{'x'.join([*sizes, element_type(dtype)])}>"


def literal(value, dtype):
    """A constant as MLIR reads it; floats go as bits, which can spell infinities and NaN."""
    value = np.array(value, dtype)
    if np.issubdtype(dtype, np.integer):
        return str(value)
    return f"0x{int(value.view(f'u{value.itemsize}')):0{2 * value.itemsize}X}"


def converted(text):
    return run(BIN / "pool-opt", "--convert-tosa-to-pool", "--convert-linalg-to-pool", stdin=text)


def both_routes(text, shape, dtype, *arguments):
    """The results of @f by our route and by upstream's."""
    print(text)  # Shown by pytest if the test fails.
    lowered = run("mlir-opt-22", UPSTREAM, stdin=text)
    assert "pool" not in converted(lowered)
    results = np.empty(shape, dtype), np.empty(shape, dtype)
    for module, result in zip((text, lowered), results, strict=True):
        poolir.compile(module)["f"](*arguments, out=result)
    return results
