"""A fit to estimates explains them without the caches, and keeps the caches' weights of `sse`."""

import importlib
from pathlib import Path

import numpy as np
import torch


def test_the_fit_leaves_the_caches_out_and_keeps_their_weights(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    monkeypatch.setattr(importlib.import_module("bench.machine"), "target", "host")
    fit, planner, problems, store, weights = (
        importlib.import_module(f"bench.calibrate.{name}")
        for name in ("fit", "planner", "problems", "store", "weights")
    )
    caches = [unit for unit, resource in weights.resources().items() if resource == "Cache"]

    def without_caches(works, picoseconds):
        model, seen = fit.Model(works), picoseconds | dict.fromkeys([*caches, *fit._UNSEEN], 0)
        return model.costs(torch.tensor([seen[u] / 1000 for u in model.units]).double()).numpy()

    timings = store.Timings("neon", store.FAMILIES["neon"], store.ESTIMATOR)
    asker, everything, sse = planner.Planner(timings.target), [], weights.read("sse")
    for name in problems.names("cliffs", 5, 20):
        problem = problems.named(name)
        if outlines := asker.ask(problem).get("outlines"):
            works = asker.ask(problem, outlines, count=True)["work"]
            costs = zip(works, without_caches(works.values(), sse), strict=True)
            timings.problems[name] = {p: store.Timing(cost, works[p]["size"]) for p, cost in costs}
            everything += works.values()

    fitted = fit.fit(timings, list(timings.problems))
    assert [fitted[unit] for unit in caches] == [sse[unit] for unit in caches]
    errors = np.log(without_caches(everything, fitted) / without_caches(everything, sse))
    assert np.median(abs(errors)) < 0.05
    assert "not measured" in timings.origin
