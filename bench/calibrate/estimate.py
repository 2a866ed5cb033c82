"""AArch64's weights from llvm-mca's models of cores. Nothing here is measured."""

import re
import statistics

from bench import native
from bench.calibrate import weights

CPUS = ("neoverse-n1", "neoverse-v2")
_COPIES = 8
# What each unit is in NEON. Each copy has a number of its own for #, so none waits for another.
_INSTRUCTIONS = {
    "Load": "ldr q#, [x20]",
    "Store": "str q#, [x20]",
    "ShortLoad": "ldr d#, [x20]",
    "ShortStore": "str d#, [x20]",
    "ScalarLoad": "ldr s#, [x20]",
    "ScalarStore": "str s#, [x20]",
    "MaskedLoad": "ldr q#, [x20]",
    "MaskedStore": "str q#, [x20]",
    "Prefetch": "prfm pldl1keep, [x20]",
    "FloatArithmetic": "fadd v#.4s, v20.4s, v21.4s",
    "IntegerArithmetic": "add v#.4s, v20.4s, v21.4s",
    "Logic": "and v#.16b, v20.16b, v21.16b",
    "Multiply": "mul v#.4s, v20.4s, v21.4s",
    "Divide": "fdiv v#.4s, v20.4s, v21.4s",
    "Compare": "fcmgt v#.4s, v20.4s, v21.4s",
    "Select": "bit v#.16b, v20.16b, v21.16b",
    "MaskLogic": "orr v#.16b, v20.16b, v21.16b",
    "MaskResize": "sshll v#.4s, v20.4h, 0",
    "Convert": "scvtf v#.4s, v20.4s",
    "Widen": "ushll v#.4s, v20.4h, 0",
    "Narrow": "xtn v#.4h, v20.4s",
    "ByLane": "umov x#, v20.d[1]; mul x#, x#, x21; mov v#.d[1], x#",
    "Broadcast": "dup v#.4s, w20",
    "Blend": "bit v#.16b, v20.16b, v21.16b",
    "ShuffleInGroup": "ext v#.16b, v20.16b, v20.16b, 4",
    "ShuffleTwoInGroup": "uzp1 v#.4s, v20.4s, v21.4s",
    "MoveLane": "mov v#.s[1], v20.s[2]",
    "Scalar": "add x#, x20, x21",
    "ScalarMultiply": "mul x#, x20, x21",
    "ScalarDivide": "udiv x#, x20, x21",
    "ScalarFloat": "fadd s#, s20, s21",
    "Address": "add x#, x20, x21",
    "AddressSpill": "ldr x#, [sp]",
    "Iteration": "cmp x#, x20; b.ne 0",
}


def _cycles(instructions: str, cpu: str) -> float:
    text = "\n".join(instructions.replace("#", str(copy)) for copy in range(_COPIES))
    options = ("-mtriple=aarch64", f"-mcpu={cpu}", "-all-views=0", "-summary-view")
    report = native.run("llvm-mca-22", *options, stdin=text.replace("; ", "\n"))
    return float(re.findall(r"Block RThroughput: +([\d.]+)", report)[0]) / _COPIES


def estimate() -> dict[str, int]:
    """In picoseconds. The length of a cycle, waiting and the caches are those of `sse`."""
    picoseconds = weights.read("sse")
    cycle = picoseconds["ChainStep"]
    for unit, instructions in _INSTRUCTIONS.items():
        picoseconds[unit] = round(cycle * statistics.mean(_cycles(instructions, c) for c in CPUS))
    return picoseconds
