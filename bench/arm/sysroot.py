"""Unpacks arm64 packages into a folder, for qemu and cross-compilers. Nothing is installed."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# qemu shows this in place of the host's file. XNNPACK and LLVM read the core's name from it.
_NEOVERSE_N1 = """\
processor\t: {}
Features\t: fp asimd fphp asimdhp asimdrdm asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x4
CPU part\t: 0xd0c
CPU revision\t: 1

"""


def names(listing: Path) -> list[str]:
    return [line for line in listing.read_text().splitlines() if not line.startswith("#")]


def _run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed for the arm64 packages:\n{done.stderr}")
    return done.stdout


def _source(suite: str) -> str:
    """A line of sources.list, with the mirror that the host has for its own release."""
    own = "bookworm-security" if suite.endswith("-security") else "bookworm"
    query = ("indextargets", "--no-release-info", "--format=$(REPO_URI)", f"Release: {own}")
    if not (mirrors := _run("apt-get", *query).split()):
        raise RuntimeError(f"apt has no source for {own}, whose mirror has the arm64 packages")
    return f"deb [signed-by={_KEYRING}] {mirrors[0]} {suite} main\n"


def _download(scratch: Path, suites: list[str], packages: list[str]) -> None:
    """Use a state of apt's own, so that the host's stays as it is."""
    (scratch / "lists" / "partial").mkdir(parents=True)
    (scratch / "status").touch()
    (scratch / "sources.list").write_text("".join(map(_source, suites)))
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::Cache": scratch,
        "Dir::State": scratch,
        "Dir::State::status": scratch / "status",
        "Dir::Etc::sourcelist": scratch / "sources.list",
        "Dir::Etc::sourceparts": "-",
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    _run(*apt, "update", folder=scratch)
    _run(*apt, "download", *packages, folder=scratch)


def _keep_links_inside(root: Path) -> None:
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


def create(root: Path, suites: list[str], packages: list[str]) -> None:
    """Replace `root` with these Debian packages, without their dependencies."""
    if root.exists():
        shutil.rmtree(root)
    (root / "proc").mkdir(parents=True)
    (root / "proc" / "cpuinfo").write_text("".join(map(_NEOVERSE_N1.format, range(2))))
    with tempfile.TemporaryDirectory() as scratch:
        _download(Path(scratch), suites, packages)
        for package in Path(scratch).glob("*.deb"):
            _run("dpkg", "--extract", package, root)
    _keep_links_inside(root)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")


def add_wheels(folder: Path, python: str, *arguments: str) -> None:
    """Unpack wheels for that version of Python. The arguments are pip's."""
    pip = (sys.executable, "-m", "pip", "install", "--no-compile", "--only-binary=:all:")
    tags = (f"--platform=manylinux{each}_aarch64" for each in ("_2_28", "2014"))
    _run(*pip, *tags, f"--python-version={python}", f"--target={folder}", *arguments)
