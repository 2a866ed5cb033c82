"""`poolir run`."""

import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import poolir
import pytest
from poolir._command import main

SOURCE = """
func.func @on_tensors(%x: tensor<1x1x2x4xf32>) -> tensor<1x1x1x2xf32> {
  %init = tensor.empty() : tensor<1x1x1x2xf32>
  %y = pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
      ins(%x : tensor<1x1x2x4xf32>) outs(%init : tensor<1x1x1x2xf32>) -> tensor<1x1x1x2xf32>
  return %y : tensor<1x1x1x2xf32>
}
func.func @on_memrefs(%x: memref<1x1x2x4xf32>, %y: memref<1x1x1x2xf32>) {
  pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
      ins(%x : memref<1x1x2x4xf32>) outs(%y : memref<1x1x1x2xf32>)
  return
}"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.mlir").write_text(SOURCE)
    np.save("x.npy", np.arange(8, dtype=np.float32).reshape(1, 1, 2, 4))
    np.save("zeros.npy", np.zeros((1, 1, 1, 2), np.float32))
    return tmp_path


@pytest.mark.parametrize(
    "words", ["x.npy -f on_tensors", "-f on_tensors x.npy", "x.npy zeros.npy -f on_memrefs"]
)
def test_run(words, capsys):
    assert main(f"run f.mlir {words} -o y.npy --time".split()) == 0
    assert np.load("y.npy").tolist() == [[[[5, 7]]]]
    assert re.fullmatch(r"[\d.]+ us per call, [\d.]+ GB/s\n", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n")]
)
def test_source_as_people_save_it(encoding, newline, folder):
    (folder / "größe 池化.mlir").write_text(f"// 最大池化{SOURCE}", encoding, newline=newline)
    assert main(["run", "größe 池化.mlir", "x.npy", "-f", "on_tensors", "-o", "结果.npy"]) == 0
    assert np.load("结果.npy").tolist() == [[[[5, 7]]]]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("f.mlir x.npy", "on_tensors, on_memrefs"),
        ("f.mlir -f on_tensors", "1 argument(s)"),
        ("f.mlir absent.npy -f on_tensors", "absent.npy"),
        ("f.mlir f.mlir -f on_tensors", ".npy array in f.mlir"),
        ("f.mlir zeros.npy -f on_tensors", "shape (1, 1, 2, 4)"),
        ("f.mlir x.npy -f on_tensors -o z.npy", "-o 1 time"),
        ("x.npy x.npy", "expected UTF-8 text in x.npy"),
    ],
)
def test_bad_input(words, cause, folder, capsys):
    assert main(f"run {words} -o y.npy".split()) == 1
    assert cause in capsys.readouterr().err
    assert not (folder / "y.npy").exists()

    (folder / "y.npy").write_text("precious")
    assert main(f"run {words} -o y.npy".split()) == 1
    assert (folder / "y.npy").read_text() == "precious"


@pytest.mark.parametrize(
    ("text", "message"),
    [("// A comment.\n  ?", "bad.mlir:2:3: error: "), ("", "a public function in bad.mlir")],
)
def test_a_diagnostic_names_the_source(text, message, folder, capsys):
    (folder / "bad.mlir").write_text(text)
    assert main(["run", "bad.mlir"]) == 1
    assert message in capsys.readouterr().err


def test_a_damaged_array_gets_a_message(folder, capsys):
    whole = (folder / "x.npy").read_bytes()
    cuts = [whole[:size] for size in (0, 3, 9, 40, len(whole) - 1)]
    edits = [(b"(1, 1", b"((, 1"), (b"'<f4'", b"[[1]]"), (b"}", b"'"), (b"'descr'", b"[1,2,3]")]
    for damaged in cuts + [whole.replace(old, new) for old, new in edits]:
        (folder / "bad.npy").write_bytes(damaged)
        assert main(["run", "f.mlir", "bad.npy", "-f", "on_tensors"]) == 1
        assert "expected a .npy array in bad.npy" in capsys.readouterr().err


def test_a_full_disk_leaves_the_old_output(folder):
    (folder / "y.npy").write_text("precious")
    words = ["run", "f.mlir", "x.npy", "-f", "on_tensors", "-o", "y.npy"]
    before = set(folder.iterdir())
    done = subprocess.run(
        [sys.executable, "-B", "-m", "poolir", *words],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "POOLIR_CACHE_DIR": ""},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (1, "error: cannot write y.npy: File too large\n")
    assert (folder / "y.npy").read_text() == "precious"
    assert set(folder.iterdir()) == before


def test_no_output_is_written_unless_all_are(folder, capsys):
    words = "run f.mlir x.npy zeros.npy -f on_memrefs -o first.npy -o absent/second.npy"
    assert main(words.split()) == 1
    assert "cannot write absent/second.npy" in capsys.readouterr().err
    assert not (folder / "first.npy").exists()


def test_an_output_keeps_its_link_and_its_mode(folder):
    (folder / "real.npy").touch(0o640)
    (folder / "link.npy").symlink_to("real.npy")
    assert main(["run", "f.mlir", "x.npy", "-f", "on_tensors", "-o", "link.npy"]) == 0
    assert np.load("real.npy").tolist() == [[[[5, 7]]]]
    assert (folder / "real.npy").stat().st_mode & 0o777 == 0o640


def test_the_version_is_the_newest_in_the_changelog(capsys):
    changelog = (Path(__file__).resolve().parents[3] / "CHANGELOG.md").read_text()
    assert poolir.__version__ == re.search(r"^## ([\d.]+)", changelog, re.MULTILINE)[1]
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"poolir {poolir.__version__}\n"
