"""The programs that an estimate needs, and the small ones that are built for it."""

import functools
import hashlib
import os
from pathlib import Path

from bench import native

SOURCES = Path(__file__).parent
FOLDER = native.BUILD / "arm"
NEON_CPU, SVE_CPU = "neoverse-n1", "max,sve128=on"
"""qemu's names of the CPUs that it imitates."""


def poolir_tool(name: str) -> Path:
    return Path(os.environ.get("POOLIR_BENCH_TOOLS", native.BUILD / "bin")) / name


def digest(*parts: object) -> str:
    """A path stands for the contents of its file."""
    contents = [part.read_bytes() if isinstance(part, Path) else part for part in parts]
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:32]


@functools.cache
def built(compiler: str, source: Path, *flags: str) -> Path:
    product = FOLDER / "built" / f"{source.stem}-{digest(compiler, source, *flags)}"
    if not product.exists():
        product.parent.mkdir(parents=True, exist_ok=True)
        partial = product.with_suffix(f".{os.getpid()}")
        native.run(compiler, "-O2", str(source), *flags, "-o", str(partial), stdin="")
        partial.replace(product)
    return product


def qemu(root: Path, cpu: str, trace: Path) -> list[str]:
    """The start of a command that runs an arm64 program, and records its marked call."""
    plugin = built("clang-22", SOURCES / "trace.c", "-shared", "-fPIC")
    return ["qemu-aarch64", "-L", str(root), "-cpu", cpu, "-plugin", f"{plugin},out={trace}"]
