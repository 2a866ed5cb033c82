"""Trains a small CNN on scikit-learn's digits, with PyTorch's pooling and with poolir's.

Prints both loss curves, and fails if they differ. With --processes 2, each model trains under
DistributedDataParallel on this machine.
"""

import argparse
import copy
import os
import tempfile

import poolir.torch
import torch
from sklearn.datasets import load_digits
from torch import Tensor, distributed, nn

BATCH = 64


def make_model() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(3, stride=2, padding=1),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.ReLU(),
        nn.AvgPool2d(2, stride=1),
        nn.AdaptiveAvgPool2d(2),
        nn.Flatten(),
        nn.Linear(32 * 2 * 2, 10),
    )


def train(model: nn.Module, images: Tensor, labels: Tensor, epochs: int) -> list[float]:
    """Return each epoch's mean loss."""
    if distributed.is_initialized():
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    means = []
    for _ in range(epochs):
        losses = []
        for batch, targets in zip(images.split(BATCH), labels.split(BATCH), strict=True):
            loss = nn.functional.cross_entropy(model(batch), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        means.append(sum(losses) / len(losses))
    return means


def compare(rank: int, processes: int, epochs: int, folder: str) -> None:
    torch.set_num_threads(1)
    if processes > 1:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
        store = f"file://{folder}/store"
        distributed.init_process_group("gloo", store, rank=rank, world_size=processes)

    # In float64, since training amplifies the last bit by which two orders of summation differ.
    digits = load_digits()
    share = slice(rank, len(digits.target) // processes * processes, processes)
    images = torch.tensor(digits.images[share, None] / 8 - 1, dtype=torch.float64)
    labels = torch.tensor(digits.target[share])
    torch.manual_seed(0)
    model = make_model().double()

    expected = train(copy.deepcopy(model), images, labels, epochs)
    with poolir.torch.enable():
        found = train(model, images, labels, epochs)
    assert any(entry.ran_in == "poolir" for entry in poolir.torch.report())
    torch.testing.assert_close(found, expected, rtol=1e-6, atol=0)
    if rank == 0:
        for epoch, (theirs, ours) in enumerate(zip(expected, found, strict=True), 1):
            print(f"epoch {epoch}: stock {theirs:.6f}, poolir {ours:.6f}")
        print("The losses match.")
    if processes > 1:
        distributed.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--processes", type=int, default=1)
    arguments = parser.parse_args()
    if min(arguments.epochs, arguments.processes) < 1:
        parser.error("expected at least one epoch and one process")
    with tempfile.TemporaryDirectory() as folder:
        shared = (arguments.processes, arguments.epochs, folder)
        if arguments.processes == 1:
            compare(0, *shared)
        else:
            torch.multiprocessing.spawn(compare, shared, nprocs=arguments.processes)


if __name__ == "__main__":
    main()
