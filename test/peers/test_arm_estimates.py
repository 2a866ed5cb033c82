"""./dev bench --arm counts what runs, refuses wrong values, and may run a peer on a part."""

import dataclasses
import importlib
import math
import platform
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.machine() == "aarch64", reason="needs a cross compiler")

# Copies x to y, and then runs two loops: one that waits for its divisions, and one that does not.
COPY = """
.globl layer
layer:
  ldr q0, [x0]
  {spoil}
  str q0, [x1]
  mov x2, #{slow}
1:fdiv s1, s1, s2
  subs x2, x2, #1
  b.ne 1b
  mov x2, #{fast}
2:add x3, x4, x5
  add x6, x4, x5
  subs x2, x2, #1
  b.ne 2b
  mov w0, #0
  ret
"""


@pytest.fixture(autouse=True)
def checkout_with_an_empty_cache(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    monkeypatch.setattr(load("machine"), "target", "aarch64")
    monkeypatch.setattr(load("arm.cache"), "FOLDER", tmp_path / "cache")


def load(name):
    return importlib.import_module(f"bench.{name}")


def maximum(batch, channels, side, kernel, layout="channels_last", **others):
    window = (kernel, kernel), (kernel, kernel), (1, 1), (0, 0), (0, 0)
    layer = load("layers").Layer("test", "max", batch, channels, (side, side), *window)
    return load("problem").Problem(layer, layout, **others)


def estimate_copy(folder, slow=1, fast=1, spoil="nop"):
    source = COPY.format(slow=slow, fast=fast, spoil=spoil)
    command = ["llvm-mc-22", "-triple=aarch64", "-filetype=obj", "-o", folder / "copy.o"]
    subprocess.run(command, input=source, text=True, check=True)
    objects = load("arm.objects")
    return objects.of_object(folder / "copy.o", maximum(1, 4, 1, 1), objects.NEON)


def test_the_count_and_the_hottest_loop_are_exact(tmp_path):
    estimate = estimate_copy(tmp_path, slow=3000, fast=7000)
    assert estimate.instructions == 7 + 3 * 3000 + 4 * 7000
    head, *body = estimate.loop.splitlines()
    assert head.startswith("4 instructions, which are 76%")
    assert [line.split()[:2] for line in body] == [
        ["7000", name] for name in ("add", "add", "subs", "b.ne")
    ]


def test_the_sample_weighs_each_loop_by_its_share(tmp_path):
    """A single loop of 1,000 trips is simulated whole."""
    slow, fast = estimate_copy(tmp_path, slow=1000), estimate_copy(tmp_path, fast=1000)
    both = estimate_copy(tmp_path, slow=20_000, fast=45_000)
    for core, cycles in both.cycles.items():
        assert slow.cycles[core] > 2 * fast.cycles[core]
        assert cycles == pytest.approx(20 * slow.cycles[core] + 45 * fast.cycles[core], rel=0.05)


def test_one_wrong_lane_is_refused(tmp_path):
    with pytest.raises(RuntimeError, match="y is off by"):
        estimate_copy(tmp_path, spoil="mov v0.s[3], wzr")


def test_a_compiled_kernel_gets_its_dynamic_sizes_and_is_remembered(monkeypatch):
    objects, problem = load("arm.objects"), maximum(2, 8, 12, 2, task="indices", dynamic=True)
    first = objects.estimate(problem)
    assert first.instructions > problem.given("x").size / 4
    monkeypatch.setattr(objects, "of_object", None)
    assert objects.estimate(dataclasses.replace(problem, options="fuse=off")) == first


@pytest.mark.parametrize("layout", ["channels_last", "channels_first", "blocked"])
def test_the_parts_of_a_layer_have_all_its_taps(layout):
    def taps(layer):
        return layer.batch * layer.channels * math.prod(int(w.count.sum()) for w in layer.windows)

    cuts = []
    for suite in ("layers.csv", "more_layers.csv"):
        for layer in load("layers").read_suite(Path(__file__).parents[2] / "bench" / suite):
            part, parts = load("arm.shrink").shrink(load("problem").Problem(layer, layout))
            assert taps(part.layer) * parts == taps(layer), layer.name
            cuts.append(parts)
    assert max(cuts) >= 32
