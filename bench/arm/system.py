"""An arm64 file system with Python and the peers, unpacked under build/ and never installed."""

import functools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import native
from bench.arm import tools

ROOT = tools.FOLDER / "root"
PYTHON = ROOT / "usr" / "bin" / "python3.13"
WHEELS = ROOT / "wheels"
ACL_INTERFACE = ROOT / "acl.so"

_DEBIAN_LIST = native.BUILD.parent / "requirements" / "arm-debian.txt"
_WHEEL_LIST = _DEBIAN_LIST.with_name("arm-wheels.txt")
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# qemu shows this in place of the host's file. XNNPACK uses FP16 only on cores that it knows.
_NEOVERSE_N1 = """\
processor\t: {}
Features\t: fp asimd fphp asimdhp asimdrdm asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x4
CPU part\t: 0xd0c
CPU revision\t: 1

"""


def _names(listing: Path) -> list[str]:
    return [line for line in listing.read_text().splitlines() if not line.startswith("#")]


def contents() -> str:
    """What the file system is made from."""
    return " ".join(_names(_DEBIAN_LIST) + _names(_WHEEL_LIST))


def _unpack_debian(scratch: Path) -> None:
    """Use the host's mirror, with a state of apt's own, so that the host's stays as it is."""
    query = ("indextargets", "--no-release-info", "--format=$(REPO_URI)", "Release: bookworm")
    if not (mirrors := native.run("apt-get", *query, stdin="").split()):
        raise RuntimeError("apt has no source for Debian 12, whose mirror has the arm64 peers")
    (scratch / "lists" / "partial").mkdir(parents=True)
    (scratch / "status").touch()
    (scratch / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirrors[0]} trixie main\n")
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
    for step in (["update"], ["download", *_names(_DEBIAN_LIST)]):
        if subprocess.run([*apt, *step], cwd=scratch, stdout=sys.stderr, check=False).returncode:
            raise RuntimeError(f"apt-get {step[0]} failed for Debian 13's arm64 packages")
    for package in scratch.glob("*.deb"):
        native.run("dpkg", "--extract", str(package), str(ROOT), stdin="")
    (ROOT / "lib").symlink_to("usr/lib")


def _unpack_wheels() -> None:
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile")
    platform = ("--only-binary=:all:", "--python-version=3.13")
    tags = (f"--platform=manylinux{each}_aarch64" for each in ("_2_28", "2014"))
    native.run(*pip, *platform, *tags, f"--target={WHEELS}", *_names(_WHEEL_LIST), stdin="")


def _unpack() -> None:
    print(f"Unpacking the arm64 peers into {ROOT}", file=sys.stderr)
    if ROOT.exists():
        shutil.rmtree(ROOT)
    (ROOT / "proc").mkdir(parents=True)
    (ROOT / "proc" / "cpuinfo").write_text("".join(map(_NEOVERSE_N1.format, range(2))))
    with tempfile.TemporaryDirectory() as scratch:
        _unpack_debian(Path(scratch))
    _unpack_wheels()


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
