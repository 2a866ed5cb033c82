"""Build the wheel for publishing into dist/: abi3, for manylinux_2_28.

Run it with build/venv's interpreter. It builds with conda-forge's toolchain, whose glibc is old.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from install_conda import ROOT, ensure_environment

PLATFORM = f"manylinux_2_28_{platform.machine()}"


def main() -> None:
    prefix = ensure_environment()
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "CC": str(prefix / "bin" / "clang"),
        "CXX": str(prefix / "bin" / "clang++"),
        "PATH": os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]]),
    }

    def run(*arguments: str | Path) -> None:
        if subprocess.run(
            [prefix / "bin" / "python", "-m", *arguments], env=environment
        ).returncode:
            sys.exit(f"error: {arguments[0]} failed")

    # A lasting environment and build folder let a second run compile only what changed.
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    run("pip", "install", "--quiet", "--root-user-action=ignore", *needs, "auditwheel", "patchelf")
    settings = {
        "build-dir": ROOT / "build" / "wheel",
        "cmake.define.CMAKE_LINKER_TYPE": "LLD",
        "cmake.define.CMAKE_PREFIX_PATH": prefix,
        "cmake.define.POOLIR_PORTABLE_WHEEL": "ON",
    }
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--config-settings={name}={value}" for name, value in settings.items()]
        run("pip", "wheel", "-v", "--no-deps", "--no-build-isolation", *options, "-w", folder, ROOT)
        (wheel,) = Path(folder).glob("*.whl")
        shutil.rmtree(ROOT / "dist", ignore_errors=True)
        # This refuses a wheel that needs more than the platform has.
        run("auditwheel", "repair", "--only-plat", "--plat", PLATFORM, "-w", ROOT / "dist", wheel)


if __name__ == "__main__":
    main()
