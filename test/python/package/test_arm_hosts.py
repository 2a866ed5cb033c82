"""On each AArch64 CPU, the JIT takes what the CPU has and refuses the rest.

qemu imitates the CPUs. The system calls each a Neoverse N1, so the name is no help.
"""

import json
import os
import re
import sys

import pytest
from commands import BIN, run
from machines import IS_EMULATED

pytestmark = pytest.mark.skipif(not IS_EMULATED, reason="needs ./dev test --arm")

LAYER = """func.func @f(%x: memref<1x8x8x64xf16>, %y: memref<1x4x4x64xf16>) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
      ins(%x : memref<1x8x8x64xf16>) outs(%y : memref<1x4x4x64xf16>)
  return
}"""
REQUESTS = {
    "host": {},
    "neon": {"target": "aarch64"},
    "fp16": {"target": "aarch64-fp16"},
    "sve": {"target": "aarch64-sve"},
    "bf16": {"target": "aarch64", "options": "features=+bf16"},
    "x86": {"target": "x86-64"},
}
TRY_EACH = """
import json, sys, numpy as np, poolir
x = np.random.default_rng(0).normal(size=(1, 8, 8, 64)).astype(np.float16)
for name, request in json.loads(sys.argv[2]).items():
    y = np.zeros((1, 4, 4, 64), np.float16)
    try:
        poolir.compile(sys.argv[1], **request)["f"](x, y)
    except ValueError as error:
        assert "a target that this machine runs" in str(error), error
    else:
        assert (y == x.reshape(1, 4, 2, 4, 2, 64).max((2, 4))).all()
        print(name)
"""
SVE_128, SVE_256 = (f"max,sve-default-vector-length={size}" for size in (16, 32))


def test_a_target_runs_or_is_refused_and_cpus_can_share_a_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("POOLIR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    for cpu, expected in {
        SVE_256: "host neon fp16 sve bf16",
        "neoverse-n1": "host neon fp16",
        "cortex-a53": "host neon",
    }.items():
        monkeypatch.setenv("QEMU_CPU", cpu)
        taken = run(sys.executable, "-c", TRY_EACH, LAYER, json.dumps(REQUESTS))
        assert taken.split() == expected.split(), cpu


@pytest.mark.parametrize(
    ("cpu", "instruction"),
    [("cortex-a53", r"smax\sv"), (SVE_128, r"fmax\sv\d+\.8h"), (SVE_256, r"fmax\sz\d+\.h")],
)
def test_the_host_gets_its_best_maximum(cpu, instruction, monkeypatch):
    monkeypatch.setenv("QEMU_CPU", cpu)
    assert re.search(instruction, run(BIN / "pool-compile", "--emit=asm", stdin=LAYER))
