"""Kernels, run as a host would: any split of the tasks, in any order, with exact scratch."""

import ctypes
import dataclasses
import itertools
import random
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from commands import BIN, run
from geometry import Pooling
from gradient_cases import gradient_case
from native import guarded_copy
from operands import Presentation
from random_cases import any_forward_case, forward_case
from random_problems import random_data


def compile_kernels(cases, folder, options):
    """The library of the cases' kernels, and the name of each one's."""
    text = "".join(case.function(f"f{number}") for number, case in enumerate(cases))
    flags = ["--kernels", "--prefix=net_", f"--options={options}", f"--host-module={folder}/host"]
    run(BIN / "pool-compile", *flags, "-o", folder / "kernels.o", stdin=text)
    needed = run("llvm-nm-22", "--undefined-only", "--just-symbol-name", folder / "kernels.o")
    assert not needed.split()
    run("cc", "-shared", folder / "kernels.o", "-lm", "-o", folder / "kernels.so")
    names = re.findall(r"callee = @(net_pool_kernel_\d+)", (folder / "host").read_text())
    return ctypes.CDLL(folder / "kernels.so"), names


def call(function, *arguments):
    values = (each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments)
    return function(*map(ctypes.c_int64, values))


def junk(size):
    """Exactly `size` bytes, before an inaccessible page."""
    return guarded_copy(np.full(size, 0xFF, np.uint8), "after")


def run_kernel(rng, library, name, case):
    """Gives the operands' storage afterwards, and the needs of each phase."""
    storages = [guarded_copy(operand.storage, case.guard_side) for operand in case.operands]
    sizes = [size for operand in case.operands for size in operand.dynamic_values()]
    phases = []
    for phase in itertools.count():
        needs = np.zeros(3, np.int64)
        assert call(library[f"{name}_needs"], phase, needs, *sizes) == 0
        if not needs[0]:
            break
        phases.append(needs.tolist())

    shared = junk(needs[1])
    with ThreadPoolExecutor(2) as threads:
        for phase, (tasks, _, local) in enumerate(phases):
            cuts = sorted([0, tasks, *rng.choices(range(tasks + 1), k=5)])
            calls = [
                (library[name], *storages, shared, junk(local), phase, begin, end, *sizes)
                for begin, end in rng.sample(list(itertools.pairwise(cuts)), len(cuts) - 1)
            ]
            assert set(threads.map(lambda each: call(*each), calls)) == {0}
    return storages, phases


def check(rng, cases, folder, options):
    library, names = compile_kernels(cases, folder, options)
    needs = []
    for name, case in zip(names, cases, strict=True):
        print(case.function(name))
        storages, phases = run_kernel(rng, library, name, case)
        case.judge([storages])
        needs.append(phases)
    return needs


def dense_cases(rng, generate, count):
    drawn = (generate(rng) for _ in itertools.count())
    dense = (case for case in drawn if not any(operand.strides for operand in case.operands))
    return list(itertools.islice(dense, count))


@pytest.mark.repeat(1, 20)
@pytest.mark.parametrize("generate", [any_forward_case, gradient_case])
def test_random_kernels_agree_with_the_oracle(rng, tmp_path, generate):
    check(rng, dense_cases(rng, generate, 12), tmp_path, "task-bytes=1")


def test_scratch_of_both_kinds_and_several_phases(tmp_path):
    rng = random.Random(0)
    window = {"kernel": (5, 5), "strides": (1, 1), "padding": ((2, 2), (2, 2))}
    problems = [
        # A row buffer that is too large for the stack.
        (Pooling("avg", "channels_last", **window), (2, 6, 70, 512)),
        # A global window that is cut into parts.
        (Pooling("avg", "channels_last", output_size=(1, 1)), (1, 300, 300, 8)),
    ]
    cases = [
        forward_case(rng, pooling, random_data(rng, shape, np.float32), Presentation())
        for pooling, shape in problems
    ]
    dynamic = dataclasses.replace(Presentation(), dynamic=1)
    while len(cases) < 3:
        case = gradient_case(rng, [np.float32], lambda _: dynamic)
        if "input" in case.groups and case.outputs[0].storage.size:
            cases.append(case)
    needs = check(rng, cases, tmp_path, "strategy=auto scratch-bytes=1000000")
    assert any(local for phases in needs for _, _, local in phases)
    assert any(len(phases) > 1 and phases[0][1] for phases in needs)
