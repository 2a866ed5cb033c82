"""An arm64 file system with Python and the peers, unpacked under build/ and never installed."""

import functools
import shutil
import sys

from bench import native
from bench.arm import sysroot, tools

ROOT = tools.FOLDER / "root"
PYTHON = ROOT / "usr" / "bin" / "python3.13"
WHEELS = ROOT / "wheels"
ACL_INTERFACE = ROOT / "acl.so"

_DEBIAN_LIST = native.BUILD.parent / "requirements" / "arm-debian.txt"
_WHEEL_LIST = _DEBIAN_LIST.with_name("arm-wheels.txt")


def contents() -> str:
    """What the file system is made from."""
    return " ".join(sysroot.names(_DEBIAN_LIST) + sysroot.names(_WHEEL_LIST))


def _unpack() -> None:
    print(f"Unpacking the arm64 peers into {ROOT}", file=sys.stderr)
    sysroot.create(ROOT, ["trixie"], sysroot.names(_DEBIAN_LIST))
    sysroot.add_wheels(WHEELS, "3.13", "--no-deps", *sysroot.names(_WHEEL_LIST))


@functools.cache
def ensure() -> None:
    stamp = ROOT / "contents.txt"
    if not stamp.exists() or stamp.read_text() != contents():
        _unpack()
        stamp.write_text(contents())
    headers = f"-I{ROOT}/usr/include/aarch64-linux-gnu"
    library = f"{ROOT}/usr/lib/aarch64-linux-gnu/libarm_compute.so"
    source = tools.SOURCES / "guest" / "acl.cpp"
    flags = ("-shared", "-fPIC", headers, library)
    shutil.copyfile(tools.built("aarch64-linux-gnu-g++", source, *flags), ACL_INTERFACE)
