"""The package installs from its git URL, with this Python and the system's MLIR.

This compiles the last commit, which takes minutes. Run it with `pytest test/wheel/test_install.py`.
"""

import sys

import pytest
from installed import CHECKOUT, Environment, TestInstalled  # noqa: F401


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    return Environment(folder, sys.executable, f"git+{CHECKOUT.as_uri()}").run
