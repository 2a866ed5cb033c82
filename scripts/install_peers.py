"""Create or update build/peers, the Python environment that holds the peer libraries.

Run it with build/venv's interpreter. A step whose requirements are unchanged is skipped.
"""

import asyncio
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import rattler

ROOT = Path(__file__).resolve().parent.parent
PREFIX = ROOT / "build" / "peers"


def install_from_conda_forge(specs: list[str]) -> None:
    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, PREFIX, show_progress=sys.stderr.isatty())

    asyncio.run(install())


def install_from_pypi(specs: list[str]) -> None:
    pip = [str(PREFIX / "bin" / "python"), "-m", "pip"]
    subprocess.run([*pip, "install", "--quiet", "--root-user-action=ignore", *specs], check=True)


def ensure(requirements: str, install: Callable[[list[str]], None]) -> None:
    """Install the packages of a requirements file, unless the environment records having them."""
    lines = (ROOT / "requirements" / requirements).read_text().splitlines()
    specs = [spec for line in lines if (spec := line.partition("#")[0].strip())]
    listing = ", ".join(specs)
    stamp = PREFIX / f"installed-{requirements}"
    if stamp.exists() and stamp.read_text() == listing:
        return
    print(f"Installing into {PREFIX.relative_to(ROOT)}: {listing}", flush=True)
    try:
        install(specs)
    except Exception as error:  # rattler's errors have no narrower base class.
        sys.exit(f"error: could not install requirements/{requirements}: {error}")
    stamp.write_text(listing)


if __name__ == "__main__":
    ensure("peers-conda.txt", install_from_conda_forge)
    ensure("peers.txt", install_from_pypi)
