"""Importing poolir first must not break a framework that needs a newer C++ library."""

import sys

from commands import run


def test_torch_loads_after_poolir():
    program = "import poolir, torch; print(torch.ones(2).sum().item())"
    assert run(sys.executable, "-c", program).strip() == "2.0"
