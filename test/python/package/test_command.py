"""`poolir run`."""

import re

import numpy as np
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
