import pytest
from native import NativeRunner
from sweeps import Sweeper, numbered_cases

pytest_plugins = ["no_disk_cache", "seeding"]


def pytest_generate_tests(metafunc):
    if {"sweep", "number"} <= set(metafunc.fixturenames):
        metafunc.parametrize(
            "sweep, number", numbered_cases(metafunc.config, metafunc.module.SWEEPS)
        )


@pytest.fixture(scope="session")
def sweeper(pytestconfig, tmp_path_factory):
    native = NativeRunner()
    yield Sweeper(pytestconfig, native, tmp_path_factory)
    native.close()
