"""PyTorch's own samples for its pooling ops, with poolir enabled and no problem too small."""

import functools
import importlib
import itertools
import sys
import unittest

import poolir.torch
import pytest
import torch
from seeding import repetitions
from torch_runs import take_runs

FAMILIES = ("max_pool", "avg_pool", "adaptive_max_pool", "adaptive_avg_pool", "max_unpool")
SCATTER = "PyTorch scatters faster"
UNPOOLING = "PyTorch unpools as fast"
NAMES = [f"nn.functional.{family}{rank}d" for family in FAMILIES for rank in (1, 2, 3)]


@functools.cache
def op_infos():
    # PyTorch's test library takes only the base of its TestCase from this package.
    sys.modules.setdefault("expecttest", unittest)
    with torch.random.fork_rng(), torch.backends.__allow_nonbracketed_mutation():
        library = importlib.import_module("torch.testing._internal.common_methods_invocations")
    # The plain samples of unpooling repeat indices, for which PyTorch's result is not defined.
    return {
        info.name: info
        for info in library.op_db
        if "pool" in info.name and ("unpool" in info.name) == (info.variant_test_name == "grad")
    }


def call(info, sample, x):
    return info.op(x, *sample.args, **sample.kwargs)


def results(info, sample):
    outputs = call(info, sample, sample.input)
    y = outputs[0] if isinstance(outputs, tuple) else outputs
    dy = torch.arange(y.numel(), dtype=y.dtype).remainder(5).view(y.shape)
    with torch.no_grad():
        inferred = call(info, sample, sample.input)
    return outputs, inferred, torch.autograd.grad(y, sample.input, dy)


@pytest.mark.parametrize("name", NAMES)
def test_samples(name, any_size, rng, pytestconfig):
    """Each choice of windows needs kernels of its own, so a run takes some of the samples."""
    info = op_infos()[name]
    generated = info.sample_inputs("cpu", torch.float64, requires_grad=True)
    samples = list(itertools.islice(generated, repetitions(pytestconfig, 100, None)))
    rng.shuffle(samples)
    wanted, checked = repetitions(pytestconfig, 1, 40), 0
    for sample in samples:
        expected = results(info, sample)
        function = functools.partial(call, info, sample)
        with poolir.torch.enable():
            torch.testing.assert_close(results(info, sample), expected, check_stride=True)
            checks = {"fast_mode": True, "check_batched_grad": False}
            assert torch.autograd.gradcheck(function, sample.input, check_forward_ad=True, **checks)
            assert torch.autograd.gradgradcheck(function, sample.input, **checks)
        ours, reasons = take_runs()
        assert reasons <= {
            "empty",
            "unusual strides",
            "a window holds only padding",
            UNPOOLING,
            SCATTER,
        }
        checked += bool(ours or UNPOOLING in reasons)
        if checked == wanted:
            break
    assert checked


def refusal(info, sample, dtype):
    try:
        call(info, sample, sample.input.to(dtype))
    except RuntimeError as error:
        return repr(error)
    return None


@pytest.mark.parametrize("name", NAMES)
def test_errors(name, any_size):
    info = op_infos()[name]
    sample = next(each for each in info.sample_inputs("cpu", torch.float32) if each.input.numel())
    dtypes = {torch.float16, torch.bfloat16, torch.int32} - info.supported_dtypes("cpu")
    expected = [refusal(info, sample, dtype) for dtype in dtypes]
    with poolir.torch.enable():
        assert [refusal(info, sample, dtype) for dtype in dtypes] == expected
        for bad in info.error_inputs("cpu") if info.error_inputs_func else ():
            with pytest.raises(bad.error_type, match=bad.error_regex):
                call(info, bad.sample_input, bad.sample_input.input)
