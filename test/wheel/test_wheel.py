"""The wheel that `./dev wheel` left in dist/ is fit to publish."""

import json
import platform
import re
import subprocess
import zipfile

import pytest
from installed import CHECKOUT, Environment, TestInstalled  # noqa: F401

CONDA = CHECKOUT / "build" / "conda" / "bin"


@pytest.fixture(scope="module")
def wheel():
    (path,) = (CHECKOUT / "dist").glob("poolir-*.whl")
    return path


@pytest.fixture(scope="module")
def run(wheel, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("wheel"), CONDA / "python", wheel).run


def test_it_serves_every_newer_python_on_manylinux(wheel):
    assert wheel.name.endswith(f"-cp312-abi3-manylinux_2_28_{platform.machine()}.whl")
    assert "poolir/_core.abi3.so" in zipfile.ZipFile(wheel).namelist()
    report = subprocess.check_output([CONDA / "auditwheel", "show", "--json", wheel], text=True)
    assert int(json.loads(report)["overall_tag"].split("_")[2]) <= 28


def test_it_is_at_most_40_mb(wheel):
    assert wheel.stat().st_size <= 40e6


def test_it_knows_every_dialect_that_upstream_declares(run):
    declared = {
        name
        for header in (CONDA.parent / "include" / "mlir").rglob("*Dialect.h.inc")
        for name in re.findall(r'Namespace\(\) {\s*return \S*\("(\w+)"', header.read_text())
    }
    assert {"builtin", "nvvm", "spirv", "tosa"} < declared
    known = run("pool-opt", "--show-dialects").partition(":")[2].strip().split(",")
    # Upstream's own mlir-opt does not register vcix.
    assert set(known) == declared - {"vcix"} | {"pool"}


@pytest.mark.parametrize(
    "package, words",
    [
        ("mlir", "LLVM Exceptions"),
        ("llvmdev", "LLVM Exceptions"),
        ("zstd-static", "BSD License"),
        ("libstdcxx", "GCC RUNTIME LIBRARY EXCEPTION"),
        ("nanobind", "Wenzel Jakob"),
        ("numpy", "NumPy Developers"),
    ],
)
def test_it_carries_the_notice_of(wheel, package, words):
    archive = zipfile.ZipFile(wheel)
    notices = [name for name in archive.namelist() if f".dist-info/licenses/{package}/" in name]
    assert any(words.encode() in archive.read(name) for name in notices)
