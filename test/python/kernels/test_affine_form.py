"""The scalar strategy is purely affine, and upstream's affine passes leave its results right."""

import re

import numpy as np
import oracle
import poolir
import pytest
from commands import BIN, run
from geometry import Pooling
from rewritten import any_case, rewritten
from sweeps import Sweep

NOT_AFFINE = re.compile(r"\b(scf\.\w+|memref\.(load|store))\b")
FUSION = "affine-loop-fusion{maximal}"


def affine_form(text):
    lowered = run(BIN / "pool-opt", "--convert-pool-to-affine=strategy=scalar", stdin=text)
    assert not NOT_AFFINE.search(lowered), lowered
    return lowered


def after(passes, text):
    flag = f"--pass-pipeline=builtin.module(func.func({','.join(passes)}))"
    return run(BIN / "pool-opt", flag, stdin=text)


def after_affine_passes(rng):
    case = any_case(rng)
    while case.on_tensors or case.pooling.output_size or case.pooling.pad_mode:
        case = any_case(rng)
    passes = [f"affine-loop-tile{{tile-size={rng.randint(2, 5)}}}", "affine-parallelize"]
    passes = rng.sample([*passes, FUSION], rng.randint(1, 3))
    return rewritten(case, lambda text: after(passes, affine_form(text)))


SWEEPS = [Sweep("affine-form", after_affine_passes, 12, 400)]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


@pytest.mark.parametrize("taps", [3, 61])
def test_a_consumer_fuses_into_a_padded_pooling(taps):
    pooling = Pooling("avg", "channels_last", (taps, 3), (1, 1), padding=((taps // 2,) * 2, (1, 1)))
    x = np.random.default_rng(0).normal(size=(2, 70, 9, 4)).astype(np.float32)
    y, array = np.empty_like(x), "memref<2x70x9x4xf32>"
    text = f"""func.func @f(%x: {array}, %y: {array}) {{
      %pooled = memref.alloc() : {array}
      pool.pool2d avg channels_last kernel = [{taps}, 3] strides = [1, 1]
        pad_begin = [{taps // 2}, 1] pad_end = [{taps // 2}, 1]
        ins(%x : {array}) outs(%pooled : {array})
      affine.for %n = 0 to 2 {{ affine.for %h = 0 to 70 {{
        affine.for %w = 0 to 9 {{ affine.for %c = 0 to 4 {{
          %mean = affine.load %pooled[%n, %h, %w, %c] : {array}
          %negated = arith.negf %mean : f32
          affine.store %negated, %y[%n, %h, %w, %c] : {array}
      }} }} }} }}
      return
    }}"""
    fused = after([FUSION], affine_form(text))
    assert "alloc() : memref<1x1x1x1xf32>" in fused
    poolir.compile(fused)["f"](x, y)
    oracle.pool(pooling, x).check(-y, "the result")
