"""What IREE's flags mean for kernels. IREE itself is asked, so their spelling does not matter."""

import dataclasses
import functools
import re
import subprocess

import iree.compiler
from iree.compiler.tools import binaries

_ELEMENTS = ("f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64")
_FORMATS = {
    f"{kind}-elf-{name}": f"{machine}-unknown-linux-gnu"
    for kind in ("embedded", "system")
    for name, machine in (("x86_64", "x86_64"), ("arm_64", "aarch64"))
}
"""The formats of IREE's executables that our objects link into, with the triple for those."""
_TARGET = re.compile(r'#hal\.executable\.target<"([^"]*)", "([^"]*)"([^\]]*)')


class LeftToIreeError(Exception):
    """The whole module must do without kernels, for the reason given."""


@dataclasses.dataclass(frozen=True)
class _Target:
    triple: str
    cpu: str
    features: str


def _probe_type(element: str) -> str:
    """A type that its size identifies, even after IREE has replaced its element."""
    return f"tensor<{_ELEMENTS.index(element) + 1}x{element}>"


def _probe(flags: list[str]) -> str:
    """What IREE makes of a global of each type, up to where it has chosen its targets."""
    done = subprocess.run(
        [
            binaries.find_tool("iree-compile"),
            "-",
            *flags,
            "--compile-from=start",
            "--compile-to=preprocessing",
            "--emit-mlir-bytecode=false",
            "--mlir-print-local-scope",
            "-o=-",
        ],
        input="".join(
            f"util.global public mutable @{each} : {_probe_type(each)}\n" for each in _ELEMENTS
        ),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise LeftToIreeError(f"IREE does not tell its target: {done.stderr.strip()}")
    return done.stdout


def _read_target(probed: str) -> _Target:
    targets = _TARGET.findall(probed)
    count = probed.count("#hal.executable.target<")
    if count != 1 or targets[0][0] != "llvm-cpu":
        found = ", ".join(backend for backend, _, _ in targets) or "none"
        raise LeftToIreeError(f"kernels need llvm-cpu as the only target, and IREE has {found}")
    _, form, settings = targets[0]
    if form not in _FORMATS:
        raise LeftToIreeError(f"kernels need ELF for x86-64 or AArch64, and IREE makes {form}")
    values = dict(re.findall(r'(\w+) = "([^"]*)"', settings))
    return _Target(_FORMATS[form], values.get("cpu", ""), values.get("cpu_features", ""))


@functools.cache
def _this_machine() -> _Target:
    flags = ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=host"]
    return _read_target(_probe(flags))


def kernel_flags(options: iree.compiler.CompilerOptions) -> list[str]:
    """The flags with which pool-compile follows IREE's CPU and types."""
    backends = [f"--iree-hal-target-backends={each}" for each in options.target_backends]
    probed = _probe([f"--iree-input-type={options.input_type}", *backends, *options.extra_args])
    target = _read_target(probed)
    flags = [f"--host-retypes={each}" for each in _ELEMENTS if _probe_type(each) not in probed]
    # For this machine, the planner also knows the sizes of the caches.
    if target == _this_machine():
        return [*flags, "--target=host"]
    # IREE's LLVM is newer than ours, and `?` lets ours skip a name that it does not know.
    features = ",".join(f"{each}?" for each in target.features.split(","))
    cpu = "" if target.cpu == "generic" else target.cpu
    return [*flags, f"--target={target.triple}", f"--cpu={cpu}?", f"--features={features}"]
