"""What the machine that runs the tests can do."""

import os
import platform

import pytest

IS_ARM = platform.machine() == "aarch64"
IS_EMULATED = "POOLIR_EMULATED" in os.environ
"""Set by `./dev test --arm`: Python and the tools run under qemu, and the system's programs not."""
BASELINE = "aarch64" if IS_ARM else "x86-64"
"""The least target of this architecture."""


def not_emulated(reason):
    return pytest.mark.skipif(IS_EMULATED, reason=reason)
