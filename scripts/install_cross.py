"""Create build/cross/root, an arm64 system with MLIR and Python, and launchers for its programs.

Run it as a module, with build/venv's interpreter. It unpacks again only if its lists change.
"""

import compileall
import shlex
import sys
from pathlib import Path

from bench.arm import sysroot

CHECKOUT = Path(__file__).resolve().parent.parent
BUILD = CHECKOUT / "build" / "cross"
ROOT = BUILD / "root"
LAUNCHERS = ROOT / "usr" / "launchers"
"""Python finds its library from here."""
DEBIAN_LIST = CHECKOUT / "requirements" / "cross-debian.txt"
VERSIONS = CHECKOUT / "requirements" / "dev.txt"
WHEELS = ["ml_dtypes", "nanobind", "numpy", "pytest", "pytest-xdist"]
TABLEGEN = "usr/lib/llvm-22/bin/mlir-tblgen"


def unpack() -> None:
    print(f"Unpacking MLIR and Python for arm64 into {ROOT.relative_to(CHECKOUT)}", flush=True)
    sysroot.create(ROOT, ["bookworm", "bookworm-security"], sysroot.names(DEBIAN_LIST))
    site = ROOT / "usr/lib/python3/dist-packages"
    sysroot.add_wheels(site, "3.11", f"--constraint={VERSIONS}", *WHEELS)
    # The host does these two jobs alike, and much faster.
    for folder in (site, ROOT / "usr/lib/python3.11"):
        compileall.compile_dir(folder, quiet=2)
    (ROOT / TABLEGEN).unlink()
    (ROOT / TABLEGEN).symlink_to(f"/{TABLEGEN}")


def write_launcher(name: str, program: Path) -> None:
    """The program takes the launcher's name as its own, so Python can start itself again."""
    root, path = shlex.quote(str(ROOT)), shlex.quote(str(program))
    command = f'qemu-aarch64 -cpu "${{QEMU_CPU:-neoverse-n1}}" -L {root} -0 "$0" {path} "$@"'
    (LAUNCHERS / name).write_text(f"#!/bin/sh\nexec {command}\n")
    (LAUNCHERS / name).chmod(0o755)


def main() -> None:
    stamp, contents = ROOT / "contents.txt", DEBIAN_LIST.read_text() + VERSIONS.read_text()
    if not stamp.exists() or stamp.read_text() != contents:
        try:
            unpack()
        except RuntimeError as error:
            sys.exit(f"error: {error}")
        stamp.write_text(contents)
    LAUNCHERS.mkdir(exist_ok=True)
    write_launcher("python", ROOT / "usr/bin/python3.11")
    for tool in ("pool-opt", "pool-compile"):
        write_launcher(tool, BUILD / "bin" / tool)


if __name__ == "__main__":
    main()
