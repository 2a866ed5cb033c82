"""The command line."""

import argparse
import dataclasses
import re
from pathlib import Path

from bench import machine
from bench.arm.rows import ROWS
from bench.layers import Layer, read_suite
from bench.modes import MODES, Mode
from bench.programs import PROGRAMS
from bench.sweep import random_layers


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected a positive integer")
    return int(text)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or float(text) == 0:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected a positive number of seconds")
    return float(text)


def _numbers(text: str) -> list[int]:
    if not all(part.isdecimal() for part in text.split(",")):
        raise argparse.ArgumentTypeError(f"found {text!r}, expected numbers such as 3,17")
    return list(map(int, text.split(",")))


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


def _describe(name: str) -> str:
    mode = MODES[name]
    peers = f"\n{'':16}peers: {','.join(mode.peers)}" if mode.peers else ""
    return f"  {name:14}{mode.description}{peers}"


def make_parser() -> argparse.ArgumentParser:
    programs = (f"  {name:14}{each.description}" for name, each in PROGRAMS.items())
    heading = "\nmodes with options of their own, which --mode MODE --help lists:"
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Time poolir beside other libraries. docs/benchmarking.md has the method.",
        epilog="\n".join(["modes:", *map(_describe, MODES), heading, *programs]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "--mode",
        choices=[*(MODES | PROGRAMS)],
        default="forward",
        metavar="MODE",
        help="default: forward",
    )
    add("--layers", type=_pattern, default="", metavar="REGEX", help="only layers that match")
    add("--layout", choices=("channels_last", "channels_first", "blocked"), help="only this one")
    add("--peers", metavar="A,B", help="none, or some of the mode's; default: all of them")
    add("--rounds", type=_positive, default=15, metavar="N", help="default: 15")
    add("--threads", type=_positive, default=1, metavar="N", help="default: 1")
    add("--options", default="", help="poolir's pipeline options, such as strategy=direct")
    add(
        "--target",
        choices=machine.TARGETS,
        help="for poolir, the floor and the peers that allow it",
    )
    source = parser.add_mutually_exclusive_group().add_argument
    source("--suite", type=Path, metavar="CSV", help="such as bench/more_layers.csv")
    source("--random", type=_positive, metavar="N", help="N random plausible layers instead")
    cliffs = "rank N problems of every sort by their time over a copy's; default: 500"
    source("--cliffs", type=_positive, nargs="?", const=500, metavar="N", help=cliffs)
    add("--seed", type=int, default=0, help="of --random and --cliffs; default: 0")
    add("--only", type=_numbers, metavar="A,B", help="of --cliffs: the problems of these numbers")
    limit = "of --cliffs: stop a call that takes longer; default: 0.25"
    add("--limit", type=_seconds, default=0.25, metavar="SECONDS", help=limit)
    add("--arm", action="store_true", help="estimate AArch64's cycles; see docs/arm-estimates.md")
    add("--rows", metavar="A,B", help=f"of --arm: all, or some of {', '.join(ROWS)}")
    add("--loop", action="store_true", help="of --arm: print each case's hottest inner loop")
    add("--markdown", action="store_true", help="print Markdown tables")
    add("--chart", type=Path, metavar="SVG", help="also draw a chart")
    return parser


def check_arm(arguments: argparse.Namespace) -> None:
    """Refuse the options that would be ignored, with --arm or without it."""
    timing = ("mode", "rounds", "threads", "target", "cliffs", "only", "limit", "chart")
    parser = make_parser()
    for name in timing if arguments.arm else ("rows", "loop"):
        if getattr(arguments, name) != parser.get_default(name):
            raise ValueError(f"--{name} {'does not go with' if arguments.arm else 'needs'} --arm")


def choose_target(arguments: argparse.Namespace) -> str:
    """The pipeline option `target` holds the others back too."""
    named = [each for each in machine.TARGETS if f"target={each}" in arguments.options.split()]
    return arguments.target or (named[0] if named else "host")


def choose_mode(arguments: argparse.Namespace) -> Mode:
    if arguments.mode not in MODES:
        raise ValueError(f"mode {arguments.mode} needs --mode spelled in full")
    mode = MODES[arguments.mode]
    if arguments.mode == "threads" and arguments.threads == 1:
        raise ValueError("mode threads needs --threads of 2 or more")
    if arguments.layout:
        if arguments.layout not in mode.layouts:
            expected = " or ".join(mode.layouts)
            raise ValueError(f"mode {arguments.mode} runs {expected}, not {arguments.layout}")
        mode = dataclasses.replace(mode, layouts=[arguments.layout])
    if arguments.peers is not None:
        names = [] if arguments.peers == "none" else list(dict.fromkeys(arguments.peers.split(",")))
        for name in names:
            if name not in mode.peers:
                expected = ", ".join([*mode.peers, "none"])
                raise ValueError(f"mode {arguments.mode} has no peer {name!r}; expected {expected}")
        mode = dataclasses.replace(mode, peers=names)
    return mode


def choose_layers(arguments: argparse.Namespace, mode: Mode) -> list[Layer]:
    if not isinstance(mode.suite, Path):
        if arguments.random or arguments.suite:
            raise ValueError(f"mode {arguments.mode} takes no --random or --suite")
        layers = list(mode.suite)
    elif arguments.random:
        layers = random_layers(arguments.random, arguments.seed)
    else:
        layers = read_suite(arguments.suite or mode.suite)
    layers = [layer for layer in layers if mode.task != "indices" or layer.kind == "max"]
    if chosen := [layer for layer in layers if arguments.layers.search(layer.name)]:
        return chosen
    names = ", ".join(layer.name for layer in layers)
    raise ValueError(f"no layer matches {arguments.layers.pattern!r}; the layers are: {names}")
