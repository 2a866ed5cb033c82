"""Where libpoolrt and its header are, for C programs that link `pool-compile --threads=on` objects.

`python -m poolir.runtime` prints the flags for a C compiler.
"""

import shlex
from pathlib import Path

from poolir import _core

__all__ = ["include_dir", "library_dir"]


def include_dir() -> Path:
    """Return the folder that holds `poolir/Runtime/poolrt.h`."""
    return Path(_core.__file__).with_name("include")


def library_dir() -> Path:
    """Return the folder that holds `libpoolrt.a` and `libpoolrt.so`."""
    return Path(_core.__file__).with_name("lib")


if __name__ == "__main__":
    print(
        shlex.join([f"-I{include_dir()}", str(library_dir() / "libpoolrt.a"), "-lpthread", "-lm"])
    )
