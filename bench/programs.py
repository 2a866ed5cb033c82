"""The modes that are programs of their own, with their own options."""

import argparse
import os
import sys
from typing import NamedTuple


class Program(NamedTuple):
    module: str
    description: str


PROGRAMS = {
    "front-ends": Program("front_ends", "each front end's IR, beside the hand-written op"),
    "iree": Program("iree_host", "layers inside IREE, with poolir's kernels and with its own"),
    "torch-models": Program("torch_models", "PyTorch's layers and models, with and without poolir"),
    "interfaces": Program("interfaces", "each way of calling poolir, beside what it replaces"),
    "clauses": Program("clauses", "border modes and skipped NaNs, beside the layers without"),
    "calibrate": Program("calibrate", "the planner's candidates, to fit its weights to this CPU"),
    "jax": Program("jax_models", "JAX's layers and Flax models, with and without poolir"),
}


def hand_over() -> None:
    """If --mode names a program, become that program, with all the other arguments."""
    parser = argparse.ArgumentParser("./dev bench", add_help=False, allow_abbrev=False)
    parser.add_argument("--mode")
    known, others = parser.parse_known_args()
    if program := PROGRAMS.get(known.mode):
        os.execv(sys.executable, [sys.executable, "-m", f"bench.{program.module}", *others])
