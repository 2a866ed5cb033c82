"""Check that each library includes only what it links, and has a folder of tests."""

import re
import sys
from pathlib import Path

LIB = Path(__file__).resolve().parent.parent / "lib"


def read_libraries() -> dict[Path, tuple[str, set[str]]]:
    """Each folder that makes a library, with its name and those that it links."""
    libraries = {}
    for listing in LIB.rglob("CMakeLists.txt"):
        if found := re.search(r"add_poolir_library\((\w+)([^)]*)\)", listing.read_text()):
            links = set(re.findall(r"\bPool(\w+)", found[2].partition("LINKS")[2]))
            libraries[listing.parent] = found[1], links
    return libraries


def main() -> None:
    libraries = read_libraries()
    links = dict(libraries.values())

    def owner(path: Path) -> str | None:
        return next((libraries[folder][0] for folder in path.parents if folder in libraries), None)

    def reachable(name: str) -> set[str]:
        return {name}.union(*(reachable(link) for link in links.get(name, ())))

    faults = [
        f"{source.relative_to(LIB.parent)} includes {header}, but {user} does not link {used}"
        for source in sorted([*LIB.rglob("*.h"), *LIB.rglob("*.cpp")])
        for header in re.findall(r'#include "(.+)"', source.read_text())
        if (user := owner(source)) and (LIB / header).exists()
        if (used := owner(LIB / header)) and used not in reachable(user)
    ]
    faults += [
        f"expected tests of lib/{folder.relative_to(LIB)} in test/{folder.relative_to(LIB)}"
        for folder in libraries
        if not (LIB.parent / "test" / folder.relative_to(LIB)).is_dir()
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
