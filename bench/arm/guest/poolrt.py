"""libpoolrt, through the native benchmark's calls."""

from bench import native
from bench.arm import tools
from bench.runtime import prepare

__all__ = ["prepare"]

native.BUILD = tools.FOLDER / "poolrt"
