"""The steps from a front end's text to IREE's compiler."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import iree.compiler
from iree.compiler.tools import binaries

from poolir._report import Entry, Log, Report
from poolir.iree._dispatch import link_kernels
from poolir.iree._manifest import Manifest, read_manifest, spell
from poolir.iree._target import LeftToIreeError, kernel_flags

# The tool runs in a process of its own, since it takes over the process-wide options of its LLVM.
_POOL_COMPILE = (
    "import sys; sys.path[:] = {path!r}; from poolir._tools import pool_compile; "
    "sys.exit(pool_compile())"
)
_MAX_REASON = 400
"""A tool's message may quote a line of weights. The report keeps so many characters of it."""
_log = Log()


def _compile_kernels(source: bytes, flags: list[str]) -> tuple[str, bytes]:
    """The host module and the object."""
    with tempfile.TemporaryDirectory() as folder:
        host = Path(folder, "host.mlir")
        command = [sys.executable, "-c", _POOL_COMPILE.format(path=list(map(str, sys.path)))]
        done = subprocess.run(
            [*command, "--kernels=freestanding", f"--host-module={host}", *flags],
            input=source,
            capture_output=True,
        )
        if done.returncode:
            messages = done.stderr.decode(errors="replace").strip()
            raise LeftToIreeError(f"pool-compile ended with status {done.returncode}: {messages}")
        return host.read_text("utf-8"), done.stdout


def _rewrite(source: bytes, options: iree.compiler.CompilerOptions) -> tuple[str | None, Manifest]:
    """The module with our kernels, or None if IREE had best take `source` itself."""
    flags = kernel_flags(options)
    # Only IREE reads StableHLO's own syntax, and only we read pool ops and some forms of TOSA.
    generic = subprocess.run(
        [binaries.find_tool("iree-opt"), "--inline", "--mlir-print-op-generic"],
        input=source,
        capture_output=True,
    )
    iree_reads = generic.returncode == 0
    readable = generic.stdout if iree_reads else source
    if b"#hal.device." in readable or b"hal.device.targets" in readable:
        raise LeftToIreeError("the module names its own devices, which the flags do not describe")
    host, code = _compile_kernels(readable, flags)
    manifest = read_manifest(code)
    if iree_reads and not manifest["kernels"]:
        return None, manifest
    try:
        return link_kernels(host, code), manifest
    except ValueError as error:
        raise LeftToIreeError(str(error)) from error


def _record(manifest: Manifest) -> None:
    entries = [
        Entry(each["name"], ", ".join(map(spell, each["operands"])), "poolir", "", each["calls"])
        for each in manifest["kernels"]
    ]
    entries += [Entry(e["op"], e["problem"], "IREE", e["reason"], 1) for e in manifest["left"]]
    nothing = Entry("module", "", "IREE", "it has no pooling that poolir knows", 1)
    for entry in entries or [nothing]:
        _log.record(*entry)


def compile_str(input_str: str | bytes, **kwargs: Any) -> bytes | None:
    """Compile as `iree.compiler.compile_str` does, but with poolir's kernels for the pooling.

    What cannot be a kernel is left to IREE, and `report` says why.
    """
    options = iree.compiler.CompilerOptions(**kwargs)
    source = input_str.encode() if isinstance(input_str, str) else bytes(input_str)
    module: bytes | None
    try:
        linked, manifest = _rewrite(source.removeprefix(b"\xef\xbb\xbf"), options)
        try:
            module = iree.compiler.compile_str(linked or input_str, **kwargs)
        except iree.compiler.CompilerToolError as error:
            if not linked:
                raise
            raise LeftToIreeError(f"IREE refuses the module with kernels: {error}") from error
    except LeftToIreeError as reason:
        _log.record("module", "", "IREE", " ".join(str(reason).split())[:_MAX_REASON])
        # If IREE fails by itself too, its error shows `reason` as its context.
        module = iree.compiler.compile_str(input_str, **kwargs)
    else:
        _record(manifest)
    return module


def report(clear: bool = False) -> Report:
    """Which poolings `compile_str` made kernels of, which it left to IREE, and why.

    It counts places in the compiled modules, and not how often they ran. `clear` starts a new
    count.
    """
    return _log.report(clear)
