"""The fit, which needs PyTorch, has the planner's own formula and finds weights that were used."""

import importlib
from pathlib import Path

import numpy as np
import pytest
import torch


@pytest.fixture
def calibrate(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    monkeypatch.setattr(importlib.import_module("bench.machine"), "target", "host")
    return lambda name: importlib.import_module(f"bench.calibrate.{name}")


def outlines_with_work(calibrate, count):
    planner = calibrate("planner").Planner(calibrate("store").FAMILIES["avx2"])
    found = {}
    for name in calibrate("problems").names("cliffs", 5, count):
        problem = calibrate("problems").named(name)
        if outlines := planner.ask(problem).get("outlines"):
            found[name] = planner.ask(problem, outlines, count=True)["work"]
    return found


def costs_under(calibrate, works, picoseconds):
    model = calibrate("fit").Model(works)
    weights = torch.tensor([picoseconds[unit] / 1000 for unit in model.units], dtype=torch.float64)
    return model.costs(weights).numpy()


def test_the_fit_has_the_planners_formula(calibrate):
    works = [work for each in outlines_with_work(calibrate, 12).values() for work in each.values()]
    costs = costs_under(calibrate, works, calibrate("weights").read("avx2"))
    np.testing.assert_allclose(costs, [work["cost"] for work in works], rtol=1e-4)


def test_the_fit_explains_timings_that_follow_the_formula(calibrate):
    store, problems = calibrate("store"), outlines_with_work(calibrate, 40)
    timings = store.Timings("avx2", store.FAMILIES["avx2"], "none")
    for name, works in problems.items():
        timings.problems[name] = {
            plan: store.Timing(work["cost"] + 300, work["size"]) for plan, work in works.items()
        }
    works = [work for each in problems.values() for work in each.values()]
    costs = costs_under(calibrate, works, calibrate("fit").fit(timings, list(problems)))
    assert np.median(abs(np.log(costs / [work["cost"] for work in works]))) < 0.05
