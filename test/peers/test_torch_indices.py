"""The gradient of a maximum follows any index as PyTorch's does, and stays ours for valid ones."""

import copy
import math
import pickle

import poolir.torch
import pytest
import torch
from torch.nn import functional
from torch_runs import take_runs

STRAY = "an index is outside its window"
LAST = {2: torch.channels_last, 3: torch.channels_last_3d}


def random_ops(rng, rank):
    """A forward op and its backward op, with their windows bound."""

    def sizes(low, high):
        return [rng.randint(low, high) for _ in range(rank)]

    if rng.random() < 0.3:
        name, forward, backward = f"adaptive_max_pool{rank}d", [sizes(1, 9)], []
    else:
        kernel = sizes(1, 3 if rank == 2 else 2)
        padding = [rng.randint(0, taps // 2) for taps in kernel]
        name = f"max_pool{rank}d_with_indices"
        forward = backward = [kernel, sizes(1, 3), padding, sizes(1, 2), rng.random() < 0.5]
    return (
        lambda x: getattr(torch.ops.aten, name)(x, *forward),
        lambda dy, x, at: getattr(torch.ops.aten, f"{name}_backward")(dy, x, *backward, at),
    )


@pytest.mark.repeat(12, 400)
def test_any_index(rng, any_size):
    rank = rng.choice((2, 3))
    forward, backward = random_ops(rng, rank)
    leading = rng.choice(([1], [1, 1], [2, 3], [1, 17], [5, 40]))
    spatial = [rng.choice((5, 8, 37 if rank == 2 else 11)) for _ in range(rank)]
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    x = torch.randn(*leading, *spatial, generator=generator)
    if len(leading) == 2 and rng.random() < 0.5:
        x = x.contiguous(memory_format=LAST[rank])
    y, indices = forward(x)
    dy = torch.randint(1, 9, y.shape, generator=generator).float()

    def compare(indices):
        expected = backward(dy, x, indices)
        take_runs()
        with poolir.torch.enable():
            torch.testing.assert_close(backward(dy, x, indices), expected, rtol=0, atol=0)
        return take_runs()[1]

    assert STRAY not in compare(indices)
    for _ in range(30):
        place = tuple(rng.choice((0, size - 1, rng.randrange(size))) for size in y.shape)
        shift = rng.choice((1, 2, spatial[-1], math.prod(spatial[1:]))) * rng.randint(-3, 3)
        moved = indices.clone()
        moved[place] = (moved[place] + shift) % math.prod(spatial)
        compare(moved)


def through_data(indices):
    indices.data.copy_(indices.flip(-1))


def through_numpy(indices):
    indices.numpy()[0, 0, 0, 0] = 100


def share(indices):
    indices.share_memory_()
    through_data(indices)


@pytest.mark.parametrize(
    "change", [through_data, through_numpy, share, copy.deepcopy, pickle.dumps]
)
def test_saved_indices_may_be_changed(change):
    x = torch.randn(2, 8, 24, 24, generator=torch.Generator().manual_seed(0), requires_grad=True)

    def gradient():
        y = functional.max_pool2d(x, 2)
        change(y.grad_fn._saved_result1)
        return torch.autograd.grad(y, x, y)[0]

    expected = gradient()
    with poolir.torch.enable():
        assert gradient().equal(expected)


def test_hooks_may_offload_saved_indices(enabled):
    def offload(saved):
        values = saved.clone()
        saved.untyped_storage().resize_(0)
        return saved.data, values

    def restore(packed):
        saved, values = packed
        saved.untyped_storage().resize_(values.nbytes)
        return saved.copy_(values)

    x = torch.randn(2, 8, 24, 24, requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(
        lambda saved: (saved,) if saved.is_floating_point() else offload(saved),
        lambda packed: packed[0] if len(packed) == 1 else restore(packed),
    ):
        y = functional.max_pool2d(x, 2)
    (found,) = torch.autograd.grad(y, x, y)
    assert found.equal(x * (x == functional.interpolate(y, scale_factor=2)))


def test_saved_indices_with_other_windows():
    x = torch.randn(2, 8, 24, 24, generator=torch.Generator().manual_seed(0), requires_grad=True)

    def gradient():
        y = functional.max_pool2d(x, 3, 2, 1)
        windows = ([2, 2], [2, 2], [0, 0], [1, 1], False)
        backward = torch.ops.aten.max_pool2d_with_indices_backward
        return backward(torch.ones_like(y), x, *windows, y.grad_fn._saved_result1)

    expected = gradient()
    take_runs()
    with poolir.torch.enable():
        assert gradient().equal(expected)
    assert take_runs()[1] == {STRAY}


def test_only_indices_that_no_user_gets_are_sealed(enabled):
    x = torch.randn(2, 8, 24, 24, requires_grad=True)
    y = functional.max_pool2d(x, 2)
    torch.autograd.grad(y, x, y, retain_graph=True)
    assert torch._C._is_cow_tensor(y.grad_fn._saved_result1)
    assert not torch._C._is_cow_tensor(functional.max_pool2d(x, 2, return_indices=True)[1])
