"""The `conda` preset builds the tools from environment.yml alone, with static MLIR and no RTTI.

This takes minutes. Run it with `pytest test/wheel/test_conda.py`.
"""

import os
import subprocess
import sys

from installed import CHECKOUT, STEM

PREFIX = CHECKOUT / "build" / "conda"
BUILD = CHECKOUT / "build" / "conda-preset"


def run(*command):
    variables = os.environ | {"CONDA_PREFIX": str(PREFIX), "PATH": f"{PREFIX}/bin:/usr/bin:/bin"}
    return subprocess.check_output(command, cwd=CHECKOUT, env=variables, text=True)


def test_the_preset_builds_working_tools():
    run(sys.executable, "scripts/install_conda.py")
    run("cmake", "--preset", "conda", "-B", BUILD)
    run("cmake", "--build", BUILD)
    assert "llvm.func" in run(BUILD / "bin" / "pool-opt", STEM, "--pool-to-llvm-pipeline")
    assert ".4s" in run(BUILD / "bin" / "pool-compile", STEM, "--target=aarch64", "--emit=asm")
    assert "libLLVM" not in run("ldd", BUILD / "bin" / "pool-opt")
    # An LLVM built without RTTI has no such symbols.
    needed = run("llvm-nm", "--undefined-only", *BUILD.glob("lib/libPool*.a"))
    assert "_ZTIN4llvm" not in needed
    assert "_ZTIN4mlir" not in needed
