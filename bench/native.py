"""Native code: build it on demand, cached under build/bench, and keep it quiet."""

import contextlib
import ctypes
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import machine

BUILD = Path(__file__).resolve().parent.parent / "build"


def run(*command: str, stdin: str, stream: str = "stdout") -> str:
    """Return what a tool prints, or raise RuntimeError with its diagnostics."""
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise RuntimeError(f"{command[0]} is not installed") from None
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout if stream == "stdout" else done.stderr


def load(compiler: str, language: str, source: str, *flags: str) -> ctypes.CDLL:
    """Compile `source` for the target into a shared library, and load it."""
    cpu = "native" if machine.target == "host" else machine.target
    command = [compiler, "-O3", f"-march={cpu}", "-shared", "-fPIC", "-x", language, "-", *flags]
    digest = hashlib.sha256(repr((command, source, machine.describe())).encode()).hexdigest()[:16]
    library = BUILD / "bench" / f"{digest}.so"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        partial = library.with_suffix(f".{os.getpid()}")
        run(*command, "-o", str(partial), stdin=source)
        partial.replace(library)
    return ctypes.CDLL(str(library))


def load_cpp(name: str, *flags: str) -> ctypes.CDLL:
    """Load a C++ file of this package, linked to the running environment's libraries.

    That includes its OpenMP runtime: a second one in the process would abort PyTorch.
    The compiler matters: gcc spills the floor's 64-byte vectors, and makes it several times slower.
    """
    source = Path(__file__).with_name(name).read_text()
    prefix = sys.prefix
    paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    return load("clang++-22", "c++", source, "-std=c++17", "-fopenmp", *paths, *flags)


@contextlib.contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """Discard the banners that libraries write to a file descriptor, amid our tables."""
    saved = os.dup(descriptor)
    with Path(os.devnull).open("w") as sink:
        os.dup2(sink.fileno(), descriptor)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, descriptor)
        os.close(saved)
