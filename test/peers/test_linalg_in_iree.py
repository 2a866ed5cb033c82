"""IREE compiles what --convert-pool-to-linalg writes, and its results follow the rules."""

import iree.compiler
import iree.runtime
import numpy as np
import pytest
from commands import BIN, run
from gradient_cases import gradient_case
from random_cases import large_sum_case, pooling_case


def suits_iree(case):
    """Tensors with elements, of a type that IREE's Python runtime passes as it is."""
    dtype = case.outputs[0].storage.dtype
    is_empty = any(operand.storage.size == 0 for operand in case.operands)
    return case.on_tensors and dtype.name not in ("float64", "bfloat16") and not is_empty


@pytest.mark.repeat(2, 60)
@pytest.mark.parametrize("draw", [pooling_case, gradient_case, large_sum_case])
def test_iree_takes_the_ir_as_it_is(rng, draw):
    while not suits_iree(case := draw(rng)):
        pass
    print(case.function("f"))
    text = run(BIN / "pool-opt", "--convert-pool-to-linalg", stdin=case.function("f"))
    flags = ["--iree-llvmcpu-target-cpu=host"]
    binary = iree.compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=flags)
    function = iree.runtime.load_vm_flatbuffer(binary, driver="local-sync").f

    def signless(array):
        return array.view(f"i{array.itemsize}") if array.dtype.kind == "u" else array

    results = function(*(signless(each.view(each.storage)) for each in case.inputs))
    results = results if isinstance(results, tuple) else [results]
    for output, result, bounds in zip(case.outputs, results, case.expected(), strict=True):
        bounds.check(np.array(result.to_host()).view(output.storage.dtype), output.name)
