"""Runs one TOSA or linalg function through upstream's lowering, and through ours."""

import numpy as np
import poolir
from commands import BIN, run
from operands import element_type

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
    passes = [f"--convert-{dialect}-to-pool" for dialect in ("stablehlo", "tosa", "linalg")]
    return run(BIN / "pool-opt", "--allow-unregistered-dialect", *passes, stdin=text)


def both_routes(text, shape, dtype, *arguments):
    """The results of @f by our route and by upstream's."""
    print(text)  # Shown by pytest if the test fails.
    # poolir converts nothing on memrefs, and only compiles the loops.
    lowered = run("mlir-opt-22", UPSTREAM, stdin=text)
    lowered = run(BIN / "pool-opt", "--pool-bufferize", stdin=lowered)
    assert "pool" not in converted(lowered)
    results = np.empty(shape, dtype), np.empty(shape, dtype)
    for module, result in zip((text, lowered), results, strict=True):
        poolir.compile(module)["f"](*arguments, out=result)
    return results
