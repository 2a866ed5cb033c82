"""collect_licenses.py FOLDER FILE... gathers the licence notices of what a wheel bundles.

Each FILE belongs to a conda or Debian package, whose notices go to FOLDER/PACKAGE. So do those of
the Python packages whose code is compiled in.
"""

import importlib.metadata
import json
import shutil
import subprocess
import sys
from pathlib import Path

PYTHON_PACKAGES = ["nanobind", "numpy"]

Notices = tuple[str, list[Path]]


def from_conda(file: Path) -> Notices | None:
    for prefix in file.parents:
        for path in prefix.glob("conda-meta/*.json"):
            record = json.loads(path.read_text())
            if str(file.relative_to(prefix)) in record["files"]:
                packed = Path(record["extracted_package_dir"], "info", "licenses").rglob("*")
                installed = [prefix / name for name in record["files"] if "share/licenses/" in name]
                return record["name"], [each for each in [*packed, *installed] if each.is_file()]
    return None


def from_debian(file: Path) -> Notices | None:
    if not shutil.which("dpkg-query"):
        return None
    owner = subprocess.run(["dpkg-query", "--search", file], capture_output=True, text=True)
    name = owner.stdout.partition(":")[0]
    # Debian's notice refers to the text of the Apache licence, which LLVM has.
    paths = [
        Path("/usr/share/doc", name, "copyright"),
        Path("/usr/share/common-licenses/Apache-2.0"),
    ]
    return (name, [path for path in paths if path.is_file()]) if name else None


def from_python(name: str) -> Notices:
    files = importlib.metadata.files(name) or []
    own = [file for file in files if file.match("*.dist-info/licenses/LICENSE*")]
    # nanobind also compiles in a hash table from elsewhere, whose header opens with its notice.
    vendored = [file for file in files if file.match("robin_map/include/tsl/robin_map.h")]
    return name, [Path(str(file.locate())) for file in own + vendored]


def main() -> None:
    folder, *files = map(Path, sys.argv[1:])
    found = [from_python(name) for name in PYTHON_PACKAGES]
    for file in map(Path.resolve, files):
        found.append(from_conda(file) or from_debian(file) or (str(file), []))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, notices in found:
        if not notices:
            print(f"warning: found no licence notice for {name}: do not publish this wheel")
            continue
        (folder / name).mkdir(exist_ok=True)
        for notice in notices:
            shutil.copyfile(notice, folder / name / notice.name)


if __name__ == "__main__":
    main()
