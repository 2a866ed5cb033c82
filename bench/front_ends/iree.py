"""IREE on JAX's form of a layer. It runs on one thread, and allocates its output."""

import functools
from collections.abc import Iterator

import iree.compiler
import iree.runtime

from bench import machine
from bench.front_ends import from_jax
from bench.front_ends.program import Request
from bench.problem import Call, Problem


def prepare(problem: Problem) -> Iterator[Call]:
    request = Request(problem.layer, problem.layout, problem.given("x"))
    if not from_jax.can_express(request):
        return
    binary = iree.compiler.compile_str(
        from_jax.lower(request).as_text(),
        target_backends=["llvm-cpu"],
        extra_args=[f"--iree-llvmcpu-target-cpu={machine.target}", "--iree-opt-level=O3"],
    )
    device = iree.runtime.get_driver("local-sync").create_default_device(allocators=["caching"])
    config = iree.runtime.Config(device=device)
    module = iree.runtime.VmModule.copy_buffer(config.vm_instance, binary)
    x = iree.runtime.asdevicearray(device, request.x)
    run = functools.partial(iree.runtime.load_vm_module(module, config).main, x)
    yield Call(run, lambda: {"y": run().to_host()})
