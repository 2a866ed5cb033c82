"""IREE on a chain, from JAX's StableHLO. It runs on one thread, and allocates its output."""

import functools
import hashlib
from collections.abc import Iterator

import iree.compiler
import iree.compiler.version
import iree.runtime

from bench import machine, native
from bench.chains import xla
from bench.chains.problem import ChainProblem
from bench.problem import Call


def compile_chain(problem: ChainProblem) -> bytes:
    """Without a CPU, IREE would compile for the baseline's narrow vectors."""
    text = xla.lower(problem).as_text()
    flags = [f"--iree-llvmcpu-target-cpu={machine.target}", "--iree-opt-level=O3"]
    key = repr((text, flags, machine.describe(), iree.compiler.version.VERSION))
    stored = native.BUILD / "bench" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.vmfb"
    if not stored.exists():
        binary = iree.compiler.compile_str(
            text, target_backends=["llvm-cpu"], input_type="stablehlo", extra_args=flags
        )
        stored.parent.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(binary)
    return stored.read_bytes()


@functools.cache
def _config() -> iree.runtime.Config:
    """Its allocator keeps freed buffers, so that a call touches no new pages."""
    driver = iree.runtime.get_driver("local-sync")
    return iree.runtime.Config(device=driver.create_default_device(allocators=["caching"]))


def prepare(problem: ChainProblem) -> Iterator[Call]:
    config = _config()
    module = iree.runtime.VmModule.copy_buffer(config.vm_instance, compile_chain(problem))
    function = iree.runtime.load_vm_module(module, config).main
    names = problem.chain.operands
    arrays = (iree.runtime.asdevicearray(config.device, problem.given(name)) for name in names)
    run = functools.partial(function, *arrays)
    yield Call(run, lambda: {"result": run().to_host()})
