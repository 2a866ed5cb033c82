"""The steps from a front end's text to IREE's compiler."""

import argparse
import platform
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import iree.compiler
from iree.compiler.tools import binaries

from poolir.iree._dispatch import element_types, link_kernels

# The tool runs in a process of its own, since it takes over the process-wide options of its LLVM.
_POOL_COMPILE = (
    "import sys; sys.path[:] = {path!r}; from poolir._tools import pool_compile; "
    "sys.exit(pool_compile())"
)
_RETYPING_FLAGS = {
    "f64": ["demote-f64-to-f32"],
    "f32": ["demote-f32-to-f16"],
    "f16": ["promote-f16-to-f32"],
    "bf16": ["promote-bf16-to-f32"],
    "i64": ["demote-i64-to-i32"],
}
"""IREE's options that change an element type, which a compiled kernel cannot follow."""


def _read_flags(arguments: list[str]) -> dict[str, str]:
    """The values of those of IREE's flags that matter to the kernels, without `--iree-`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    names = ["llvmcpu-target-triple", "llvmcpu-target-cpu", "llvmcpu-target-cpu-features"]
    names += ["hal-target-backends", "hal-local-target-device-backends"]
    names += [f"input-{flag}" for flags in _RETYPING_FLAGS.values() for flag in flags]
    for name in names:
        parser.add_argument(f"--iree-{name}", f"-iree-{name}", dest=name, nargs="?", const="true")
    parser.set_defaults(**{"input-demote-f64-to-f32": "true"})
    found = vars(parser.parse_known_args(arguments)[0])
    return {name: value for name, value in found.items() if value}


def _target_flags(flags: dict[str, str]) -> list[str]:
    """The flags that give pool-compile the CPU that IREE compiles for."""
    cpu = flags.get("llvmcpu-target-cpu", "generic")
    features = flags.get("llvmcpu-target-cpu-features", "")
    if "host" in (cpu, features):
        return ["--target=host"] + [f"--features={features}"] * (features != "host")
    machine = flags.get("llvmcpu-target-triple", platform.machine()).partition("-")[0]
    named = [f"--cpu={cpu}"] * (cpu != "generic")
    return [f"--target={machine}-unknown-linux-gnu", f"--features={features}", *named]


def _check_types(host: str, flags: dict[str, str]) -> None:
    for element in sorted(element_types(host)):
        for flag in _RETYPING_FLAGS.get(element, []):
            if flags.get(f"input-{flag}", "false").lower() not in ("false", "0"):
                raise ValueError(
                    f"expected IREE to keep the {element} of a pooling: "
                    f"add --iree-input-{flag}=false to extra_args"
                )


def _compile_kernels(source: bytes, target: list[str]) -> tuple[str, bytes]:
    """The host module and the object."""
    # Only IREE reads StableHLO's own syntax, and only we read TOSA in that of the front ends.
    generic = subprocess.run(
        [binaries.find_tool("iree-opt"), "--inline", "--mlir-print-op-generic"],
        input=source,
        capture_output=True,
    )
    with tempfile.TemporaryDirectory() as folder:
        host = Path(folder, "host.mlir")
        command = [sys.executable, "-c", _POOL_COMPILE.format(path=list(map(str, sys.path)))]
        done = subprocess.run(
            [*command, "--kernels=freestanding", f"--host-module={host}", *target],
            input=source if generic.returncode else generic.stdout,
            capture_output=True,
        )
        messages = done.stderr.decode(errors="replace").strip()
        if done.returncode:
            theirs = generic.stderr.decode(errors="replace").strip()
            raise ValueError(
                (messages or f"pool-compile ended with status {done.returncode}")
                + (
                    f"\nIREE does not read the input either:\n{theirs}"
                    if generic.returncode
                    else ""
                )
            )
        if messages:
            warnings.warn(messages, stacklevel=3)
        return host.read_text("utf-8"), done.stdout


def compile_str(input_str: str | bytes, **kwargs: Any) -> bytes | None:
    """Compile as `iree.compiler.compile_str` does, but with poolir's kernels for the pooling.

    The input is StableHLO, TOSA or linalg, and the only back end is `llvm-cpu`.
    """
    options = iree.compiler.CompilerOptions(**kwargs)
    flags = _read_flags(list(options.extra_args))
    backends = set(options.target_backends or ())
    for name in ("hal-target-backends", "hal-local-target-device-backends"):
        backends.update(flags[name].split(",") if name in flags else ())
    if backends != {"llvm-cpu"}:
        raise ValueError(f"expected the one back end llvm-cpu, found {sorted(backends)}")

    source = input_str.encode() if isinstance(input_str, str) else input_str
    host, code = _compile_kernels(source.removeprefix(b"\xef\xbb\xbf"), _target_flags(flags))
    _check_types(host, flags)
    module: bytes | None = iree.compiler.compile_str(link_kernels(host, code), **kwargs)
    return module
