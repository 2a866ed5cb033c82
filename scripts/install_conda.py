"""Create build/conda, the environment of environment.yml, with no conda installed.

Run it with build/venv's interpreter. It does nothing if the file is unchanged.
"""

import asyncio
import re
import sys
from pathlib import Path

import rattler

ROOT = Path(__file__).resolve().parent.parent
PREFIX = ROOT / "build" / "conda"
CHANNELS = ["conda-forge"]


async def install(specs: list[str]) -> None:
    """Install all but MLIR's shared libraries, which the static builds made here do not use."""
    (wanted,) = (spec for spec in specs if spec.startswith("mlir "))
    system = rattler.Platform.current()
    (found,) = await rattler.Gateway().query(CHANNELS, [system], [wanted], recursive=False)
    if not found:
        raise LookupError(f"conda-forge has no '{wanted}' for {system}")
    mlir = max(found, key=lambda record: (record.version, record.build_number))
    others = [spec for spec in specs + mlir.depends if not spec.startswith(("mlir ", "libmlir"))]
    records = await rattler.solve(
        CHANNELS, others, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install([*records, mlir], PREFIX, show_progress=sys.stderr.isatty())
    # MLIR's CMake files check that these libraries exist.
    targets = (PREFIX / "lib/cmake/mlir/MLIRTargets-release.cmake").read_text()
    for library in re.findall(r'/(lib/[\w.]+\.so[\d.]*)"', targets):
        if not (PREFIX / library).exists():
            (PREFIX / library).touch()


def ensure_environment() -> Path:
    text = (ROOT / "environment.yml").read_text()
    stamp = PREFIX / "installed-environment.yml"
    if not stamp.exists() or stamp.read_text() != text:
        print(f"Installing environment.yml into {PREFIX.relative_to(ROOT)}", flush=True)
        specs = re.findall(r"^  - (.*)$", text.partition("dependencies:")[2], re.MULTILINE)
        try:
            asyncio.run(install(specs))
        except Exception as error:  # rattler's errors have no narrower base class.
            sys.exit(f"error: could not install environment.yml: {error}")
        stamp.write_text(text)
    return PREFIX


if __name__ == "__main__":
    ensure_environment()
