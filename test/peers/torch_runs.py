"""Seeing where PyTorch's poolings ran."""

import poolir.torch
from poolir import _core, _kernels
from poolir.torch import _planner


def take_runs():
    """The ops since the last look: those that poolir ran, and the reasons for the others."""
    entries = poolir.torch.report(clear=True)
    ours = [entry.op for entry in entries if entry.ran_in == "poolir" for _ in range(entry.calls)]
    return ours, {entry.reason for entry in entries if entry.ran_in != "poolir"}


def forget_plans():
    _kernels._sets.clear()
    _core.torch_set_planner(_planner.Plan)
    take_runs()
