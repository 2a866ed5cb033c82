"""The planner's choices against the stored timings of their candidates. No clock runs here.

The timings in bench/calibrate/timings are of problems that the weights were not fitted to. If this
fails after a change of the emitters, the candidates or the count, run
`./dev bench --mode calibrate`.
"""

import importlib
import statistics
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PROBLEMS = 80


@pytest.fixture(autouse=True)
def calibrate(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    # Asking about a target selects it for the whole benchmark.
    monkeypatch.setattr(importlib.import_module("bench.machine"), "target", "host")
    return lambda name: importlib.import_module(f"bench.calibrate.{name}")


@pytest.mark.parametrize("family", ["avx2", "avx512"])
@pytest.mark.parametrize("dynamic, most", [(False, 1.085), (True, 1.24)])
def test_the_chosen_plans_are_nearly_the_fastest(calibrate, pytestconfig, family, dynamic, most):
    """The bounds are just above what `./dev bench --mode calibrate report` prints."""
    timings, problems = calibrate("store").Timings.load(family), calibrate("problems")
    names = [name for name in timings.problems if not problems.is_fitted(name)]
    names = [name for name in names if problems.named(name).dynamic == dynamic]
    names = names if pytestconfig.getoption("full") else names[:PROBLEMS]
    regrets = list(calibrate("regret").regrets(timings, names).values())
    assert len(regrets) >= 0.9 * len(names) >= PROBLEMS / 2, "too many choices have no timing"
    assert statistics.geometric_mean(regrets) <= most
    assert statistics.quantiles(regrets, n=10)[-1] <= (1.7 if dynamic else 1.3)


def test_every_unit_has_a_weight_for_every_family(calibrate):
    weights = calibrate("weights")
    for family in calibrate("store").FAMILIES:
        assert list(weights.read(family)) == list(weights.resources())
