import importlib

import pytest

pytest_plugins = ["no_disk_cache", "seeding"]


@pytest.fixture
def any_size(monkeypatch):
    """No PyTorch problem is too small for poolir, and sizes share a kernel from the second on."""
    forget_plans = importlib.import_module("torch_runs").forget_plans
    monkeypatch.setattr("poolir.torch._planner.SMALL", 0)
    monkeypatch.setattr("poolir._kernels.MAX_SHAPES", 1)
    forget_plans()
    yield
    forget_plans()


@pytest.fixture
def enabled():
    """poolir.torch is enabled, and its report is empty."""
    front = importlib.import_module("poolir.torch")
    with front.enable():
        front.report(clear=True)
        yield
