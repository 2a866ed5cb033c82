"""The package works once installed, in a new environment outside the checkout.

This compiles the last commit, which takes minutes. Run it with `pytest test/wheel`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
STEM = CHECKOUT / "examples" / "resnet50_stem.mlir"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a command of an environment that holds a wheel built from the checkout's git URL."""
    folder = tmp_path_factory.mktemp("install")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(name, *arguments):
        command = [folder / "bin" / name, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    run(sys.executable, "-m", "venv", folder)
    run("pip", "wheel", "--no-deps", f"git+{CHECKOUT.as_uri()}")
    run("pip", "install", *folder.glob("poolir-*.whl"))
    return run


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_first_python_example_runs(run, page):
    example = re.search(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)[1]
    output = run("python", "-c", f"{example}\nprint(poolir.__file__)")
    assert "site-packages" in output.splitlines()[-1]


def test_no_installed_llvm_is_loaded(run):
    loaded = run("python", "-c", "import poolir; print(open('/proc/self/maps').read())")
    assert "poolir/_core" in loaded
    assert not re.search("libLLVM|libMLIR", loaded)


def test_the_commands_are_installed(run):
    assert "llvm.func" in run("pool-opt", STEM, "--pool-to-llvm-pipeline")
    assert ".4s" in run("pool-compile", STEM, "--target=aarch64", "--emit=asm")
    assert "--time" in run("poolir", "run", "--help")
