"""What must hold of the package once it is installed, in a new environment outside the checkout."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
STEM = CHECKOUT / "examples" / "resnet50_stem.mlir"


class Environment:
    def __init__(self, folder, python, requirement):
        self.folder = folder
        self.run(python, "-m", "venv", folder)
        self.run("pip", "install", requirement)

    def run(self, name, *arguments):
        """Runs a command of the environment, or the one at an absolute path."""
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        variables["POOLIR_CACHE_DIR"] = ""
        command = [self.folder / "bin" / name, *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=variables, text=True)


class TestInstalled:
    @pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
    def test_the_first_python_example_runs(self, run, page):
        example = re.search(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)[1]
        output = run("python", "-c", f"{example}\nprint(poolir.__file__)")
        assert "site-packages" in output.splitlines()[-1]

    def test_no_installed_llvm_is_loaded(self, run):
        loaded = run("python", "-c", "import poolir; print(open('/proc/self/maps').read())")
        assert "poolir/_core" in loaded
        assert not re.search("libLLVM|libMLIR", loaded)

    def test_the_commands_are_installed(self, run):
        assert "llvm.func" in run("pool-opt", STEM, "--pool-to-llvm-pipeline")
        assert ".4s" in run("pool-compile", STEM, "--target=aarch64", "--emit=asm")
        assert "--time" in run("poolir", "run", "--help")

    def test_everything_shows_the_version_of_the_metadata(self, run):
        version = re.search(r"^Version: (.+)", run("pip", "show", "poolir"), re.MULTILINE)[1]
        assert run("python", "-c", "import poolir; print(poolir.__version__)") == f"{version}\n"
        for command in ("poolir", "pool-opt", "pool-compile"):
            assert run(command, "--version").startswith(f"poolir {version}\n")

    def test_it_reads_dialects_whose_passes_it_lacks(self, run):
        printed = run("pool-opt", Path(__file__).with_name("other_dialects.mlir"), "--canonicalize")
        for name in ("#nvvm.target", "#rocdl.target", "#xevm.target", "spirv.func", "omp.barrier"):
            assert name in printed

    def test_upstream_passes_lower_its_linalg(self, run):
        passes = """--pool-bufferize --convert-pool-to-linalg --convert-linalg-to-loops --cse
            --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-to-llvm
            --reconcile-unrealized-casts"""
        assert set(re.findall(r" = (\w+)\.\w", run("pool-opt", STEM, *passes.split()))) == {"llvm"}

    @pytest.mark.parametrize("name", ["linalg", "stablehlo", "torch", "tosa"])
    def test_it_compiles_the_kernels_of_a_network(self, run, name):
        network = CHECKOUT / "examples" / "networks" / f"{name}.mlir"
        assert "pool_kernel_0:" in run("pool-compile", network, "--kernels", "--emit=asm")

    def test_c_programs_link_to_its_runtime(self, run, tmp_path):
        flags = shlex.split(run("python", "-m", "poolir.runtime"))
        example = CHECKOUT / "examples" / "c_object"
        threaded = [example / "halve.mlir", "--threads=on", "--options=task-bytes=1"]
        run("pool-compile", *threaded, "-o", tmp_path / "halve.o")
        run("pool-compile", *threaded, "--emit=header", "-o", tmp_path / "halve.h")
        sources = [f"-I{tmp_path}", example / "main.c", tmp_path / "halve.o"]
        subprocess.run(["cc", *sources, *flags, "-o", tmp_path / "halve"], check=True)
        assert "maxima: 19 21" in run(tmp_path / "halve")

        folder = run("python", "-c", "import poolir.runtime as r; print(r.library_dir())").strip()
        shared = [flags[0], f"-L{folder}", f"-Wl,-rpath,{folder}", "-lpoolrt"]
        source = CHECKOUT / "examples" / "runtime" / "max_backward.c"
        subprocess.run(["cc", source, *shared, "-o", tmp_path / "backward"], check=True)
        assert run(tmp_path / "backward")
