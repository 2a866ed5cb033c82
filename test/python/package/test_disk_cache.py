"""Compiled programs are kept on disk, and nothing that happens to the disk gives a wrong result."""

import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import poolir
import pytest
from poolir import _cache, _core

X = np.arange(4, dtype=np.float32).reshape(1, 1, 2, 2)
SECOND_PROCESS = """
import sys, numpy as np, poolir
del poolir._core.compile_image
print(poolir.compile(sys.argv[1])["f"](np.ones((1, 1, 2, 2), np.float32)).item())
"""


def program(kind="max"):
    return f"""func.func @f(%x: tensor<1x1x2x2xf32>) -> tensor<1x1x1x1xf32> {{
      %out = tensor.empty() : tensor<1x1x1x1xf32>
      %y = pool.pool2d {kind} channels_first kernel = [2, 2] strides = [2, 2]
          ins(%x : tensor<1x1x2x2xf32>)
          outs(%out : tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
      return %y : tensor<1x1x1x1xf32>
    }}"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("POOLIR_CACHE_DIR", str(tmp_path / "kernels"))
    return tmp_path / "kernels"


@pytest.fixture
def compiles(monkeypatch):
    """Compiles and checks a program, and says whether the compiler had to run."""
    calls, compile_image = [], _core.compile_image
    monkeypatch.setattr(_core, "compile_image", lambda *a: calls.append(a) or compile_image(*a))

    def check(kind="max", **keywords):
        calls.clear()
        assert poolir.compile(program(kind), **keywords)["f"](X).item() == getattr(X, kind)()
        return bool(calls)

    return check


def test_a_second_process_compiles_nothing(folder, compiles):
    assert [compiles(), compiles()] == [True, False]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", SECOND_PROCESS, program()]
    assert subprocess.check_output(command, env=environment) == b"1.0\n"


def test_the_key(folder, compiles, monkeypatch):
    assert [compiles(), compiles("min"), compiles(options="threads=off")] == [True] * 3
    version, size, time, host = _cache._COMPILER
    assert version == poolir.__version__
    for other in (
        ("0.1.0", size, time, host),
        (version, size + 1, time, host),
        (version, size, time + 1, host),
        (version, size, time, host[1:]),
    ):
        monkeypatch.setattr(_cache, "_COMPILER", other)
        assert compiles()


def test_where_the_cache_is(tmp_path, compiles, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert [compiles(), compiles(), os.listdir()] == [True, True, []]
    monkeypatch.delenv("POOLIR_CACHE_DIR")
    compiles()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    compiles()
    folders = {entry.parent for entry in tmp_path.rglob("*.kernel")}
    assert folders == {tmp_path / ".cache" / "poolir", tmp_path / "xdg" / "poolir"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, other: b"",
        lambda data, other: data[:-1],
        lambda data, other: data[:200] + bytes([data[200] ^ 1]) + data[201:],
        lambda data, other: other,
    ],
    ids=["empty", "cut", "flipped", "swapped"],
)
def test_a_damaged_entry_is_replaced(folder, compiles, damage):
    compiles("min")
    (other,) = folder.iterdir()
    compiles()
    (entry,) = set(folder.iterdir()) - {other}
    entry.write_bytes(damage(entry.read_bytes(), other.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_what_others_can_write_is_not_loaded(folder, compiles):
    compiles()
    (entry,) = folder.iterdir()
    entry.chmod(0o666)
    assert [compiles(), compiles()] == [True, False]
    for mode in (0o770, 0o1707):
        folder.chmod(mode)
        with pytest.warns(UserWarning, match="others can write"):
            assert compiles()


def test_an_unusable_folder_only_costs_time(folder, compiles):
    folder.write_text("a file")
    assert [compiles(), compiles()] == [True, True]


def test_a_full_disk_leaves_nothing_behind(folder, compiles):
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        compiles()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(folder.iterdir())


def test_the_entries_used_longest_ago_go_first(folder, monkeypatch):
    monkeypatch.setattr(_cache, "MAX_BYTES", 4500)
    names = [_cache.entry_name(str(number)) for number in range(5)]
    for age, name in enumerate(names[:4]):
        _cache.store(name, bytes(1000))
        os.utime(folder / name, (age, age))
    (folder / "notes").write_bytes(bytes(9000))
    assert _cache.load(names[0])
    _cache.store(names[4], bytes(1000))
    assert set(os.listdir(folder)) == {names[0], *names[2:], "notes"}


@pytest.mark.parametrize("size", [3000, 3950, 4000, 9000])
def test_a_huge_entry_does_not_push_out_the_others(folder, monkeypatch, size):
    monkeypatch.setattr(_cache, "MAX_BYTES", 4000)
    small, huge = _cache.entry_name("small"), _cache.entry_name("huge")
    _cache.store(small, bytes(100))
    _cache.store(huge, bytes(size))
    assert set(os.listdir(folder)) == ({small, huge} if size == 3000 else {small})


@pytest.mark.parametrize("umask", [0o000, 0o002, 0o277, 0o777], ids=oct)
def test_new_folders_are_private_under_any_umask(tmp_path, compiles, monkeypatch, umask):
    tmp_path.chmod(0o755)
    monkeypatch.setenv("POOLIR_CACHE_DIR", f"{tmp_path}/a/b/c/")
    earlier = os.umask(umask)
    try:
        assert [compiles(), compiles()] == [True, False]
    finally:
        os.umask(earlier)
    modes = [(tmp_path / name).stat().st_mode & 0o777 for name in (".", "a", "a/b", "a/b/c")]
    assert modes == [0o755, 0o700, 0o700, 0o700]


def test_readers_see_whole_entries_while_others_write(folder):
    name = _cache.entry_name()

    def write_and_read(number):
        _cache.store(name, bytes([number]) * 100_000)
        return _cache.load(name)

    with ThreadPoolExecutor(4) as threads:
        assert all(len(image) == 100_000 for image in threads.map(write_and_read, range(100)))
    assert os.listdir(folder) == [name]
