"""Results on disk, each under a digest of what decides it."""

import functools
import json
import os
from collections.abc import Callable
from typing import Any

from bench import native
from bench.arm import tools

FOLDER = tools.FOLDER / "cache"


@functools.cache
def _method() -> str:
    programs = ("qemu-aarch64", "llvm-mc-22")
    versions = (native.run(each, "--version", stdin="").splitlines()[0] for each in programs)
    sources = (tools.SOURCES / name for name in ("trace.c", "trace.py", "cycles.py"))
    return tools.digest(*versions, *sources)


def remembered(compute: Callable[[], Any], *key: object) -> Any:
    """The result of `compute`, as JSON gives it back."""
    path = FOLDER / f"{tools.digest(_method(), *key)}.json"
    if not path.exists():
        text = json.dumps(compute())
        FOLDER.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_text(text)
        partial.replace(path)
    return json.loads(path.read_text())
