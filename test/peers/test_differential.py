"""Whatever random program works without poolir works with it, and gives the same results."""

import collections
import functools

import numpy as np
import pytest
from differential import in_torch
from differential.drawing import draw_program
from differential.ways import WAYS, StockError
from seeding import repetitions, seeded

QUICK, FULL = 6, 300

pytestmark = [pytest.mark.parametrize("way", WAYS), pytest.mark.usefixtures("any_size")]


def distance(found, wanted):
    return np.abs(found.astype(np.float64) - wanted).max()


def allowances(program, sample, stock):
    """How far each result may move, which follows from what rounding does to it without poolir."""
    precise, rounded = (in_torch.run(program, *sample, is_precise) for is_precise in (True, False))
    for theirs, truth, eager in zip(stock, precise, rounded, strict=True):
        scale = max(np.abs(truth).max(), 1)
        if theirs.shape != truth.shape or not distance(theirs, truth) <= scale / 16:
            raise StockError("its results are wrong")
        yield 8 * max(distance(theirs, truth), distance(eager, truth)) + 1e-5 * scale


def assert_agree(results, expected, slack):
    for sample in zip(results, expected, slack, strict=True):
        for ours, theirs, allowance in zip(*sample, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=allowance, strict=True)


@functools.cache
def compare(config, way, number):
    """Whether poolir took a pooling of the program, or else why that does not work without it."""
    rng = seeded(config, f"{way} {number}")
    program = draw_program(rng)
    print(program)
    try:
        trial = WAYS[way](program, rng)
        slack = [list(allowances(program, *pair)) for pair in zip(*trial[:2], strict=True)]
    except StockError as error:
        return str(error)
    results, is_taken = trial.with_poolir()
    try:
        assert_agree(results, trial.stock, slack)
    except AssertionError:
        if not (others := trial.second_opinion()):
            raise
        assert_agree(results, others, slack)
        return "IREE too finds that the front end's IR computes something else"
    return is_taken


@pytest.mark.repeat(QUICK, FULL)
def test_a_program_agrees(pytestconfig, way, number):
    outcome = compare(pytestconfig, way, number)
    if isinstance(outcome, str):
        pytest.skip(f"it does not work without poolir: {outcome}")


def test_poolir_takes_part(pytestconfig, way):
    drawn = repetitions(pytestconfig, QUICK, FULL)
    counts = collections.Counter(compare(pytestconfig, way, number) for number in range(drawn))
    worked, taken = counts[True] + counts[False], counts[True]
    print(f"{way}: {drawn} drawn, {worked} work without poolir, and it takes poolings of {taken}")
    assert taken >= repetitions(pytestconfig, 1, FULL // 2)
