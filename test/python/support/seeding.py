"""The --seed and --full options, and the hooks that turn them into repeatable random tests.

PYTEST_DONT_REWRITE: sweeps.py imports this plugin before pytest loads it.
"""

import random

import pytest


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every random sweep at full length")
    parser.addoption("--seed", type=int, default=0, help="seed of the random sweeps")


def pytest_configure(config):
    config.addinivalue_line("markers", "repeat(quick, full): runs once for each `number`")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("repeat"):
        metafunc.fixturenames.append("number")
        metafunc.parametrize("number", range(repetitions(metafunc.config, *marker.args)))


def repetitions(config, quick, full):
    return full if config.getoption("full") else quick


def seeded(config, name):
    """A generator that depends on the seed and `name` alone, so a test can be rerun by itself."""
    return random.Random(f"{config.getoption('seed')} {name}")


@pytest.fixture
def rng(request):
    return seeded(request.config, request.node.name)
