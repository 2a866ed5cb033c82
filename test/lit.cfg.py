"""The lit suite. Run it as `lit test`; `--param build=DIR` names a build other than build/."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

config, lit_config = globals()["config"], globals()["lit_config"]

source = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", source / "build")).resolve()
llvm = Path(
    lit_config.params.get("llvm")
    or subprocess.check_output(["llvm-config-22", "--prefix"], text=True).strip()
)

config.name = "poolir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test" / "lit")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(llvm / "bin"), os.environ["PATH"]]
)
config.substitutions += [
    ("%{source}", str(source)),
    ("%{build}", str(build)),
    ("%{llvm}", str(llvm)),
    ("%{python}", sys.executable),
    ("%{cc}", lit_config.params.get("cc", "cc")),
]

if lit_config.params.get("built-by") == "GNU":
    config.available_features.add("built-by-gcc")
if platform.machine() == "x86_64":
    config.available_features.add("x86-64")
    if "avx2" in Path("/proc/cpuinfo").read_text().split():
        config.available_features.add("avx2")
if shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-gcc"):
    config.available_features.add("qemu-aarch64")
if shutil.which("qemu-x86_64"):
    config.available_features.add("qemu-x86_64")
