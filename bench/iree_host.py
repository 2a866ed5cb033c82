"""The suite's layers or chains inside IREE, with poolir's kernels and with IREE's own code.

Both modules come from the same front end's IR, with the same flags, and are called in the same way.
A time includes the call, IREE's dispatch and the allocation of the result.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import iree.compiler
import iree.runtime
import poolir.iree

from bench.chains import xla
from bench.chains.catalogue import CHAINS
from bench.chains.problem import ChainProblem
from bench.front_ends.program import Request, emit
from bench.layers import read_suite
from bench.problem import Call, Problem
from bench.reference import Array
from bench.timing import Entry, time_rounds

_LAYOUTS = {"jax": "channels_last", "tflite": "channels_last", "torch-linalg": "channels_first"}
_COMPILERS: dict[str, Callable[..., Any]] = {
    "IREE": iree.compiler.compile_str,
    "poolir": poolir.iree.compile_str,
}
_FLAGS = ["--iree-llvmcpu-target-cpu=host"]


def _load(code: bytes, problem: Problem, config: Any) -> Call:
    """Calls the VM itself, since the Python front of the runtime costs more than a small layer."""
    module = iree.runtime.VmModule.copy_buffer(config.vm_instance, code)
    context = iree.runtime.VmContext(config.vm_instance, [*config.default_vm_modules, module])
    function = module.lookup_function("main")
    names, result = (["x"], "y")
    if isinstance(problem, ChainProblem):
        names, result = problem.chain.operands, "result"
    arguments = iree.runtime.VmVariantList(len(names))
    for name in names:
        array = iree.runtime.asdevicearray(config.device, problem.given(name))
        arguments.push_ref(array._buffer_view)

    def run() -> Any:
        results = iree.runtime.VmVariantList(1)
        context.invoke(function, arguments, results)
        return results

    def fetch() -> dict[str, Array]:
        view = run().get_as_object(0, iree.runtime.HalBufferView)
        return {result: iree.runtime.DeviceArray(config.device, view).to_host().copy()}

    return Call(run, fetch)


def _measure(problem: Problem, text: str, config: Any, rounds: int) -> list[float]:
    """The least seconds of a call, for each compiler."""
    # Only at this level does IREE fuse a chain as well as it can.
    flags = _FLAGS + ["--iree-opt-level=O3"] * isinstance(problem, ChainProblem)
    options = {"target_backends": ["llvm-cpu"], "extra_args": flags}
    with ThreadPoolExecutor() as threads:
        codes = list(threads.map(lambda each: each(text, **options), _COMPILERS.values()))
    entries = []
    for name, code in zip(_COMPILERS, codes, strict=True):
        call = _load(code, problem, config)
        if fault := problem.find_fault(call):
            sys.exit(f"error: {problem.layer.name} with {name}: {fault}")
        entries.append(Entry(name, call, None, (problem,)))
    return [min(each) for each in time_rounds(entries, rounds, False, lambda _: None)]


def _programs(arguments: argparse.Namespace) -> Iterator[tuple[Problem, str | None]]:
    """Each problem, with its module if the front end can express it."""
    layers = [c.layer for c in CHAINS.values()] if arguments.chains else read_suite(arguments.suite)
    for layer in layers:
        if arguments.only not in layer.name:
            continue
        problem = Problem(layer, _LAYOUTS[arguments.route])
        if arguments.chains:
            chain = ChainProblem.around(problem)
            yield chain, xla.lower(chain).as_text()
        else:
            program = emit(arguments.route, Request(layer, problem.layout, problem.given("x")))
            yield problem, program.text if program else None


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m bench.iree_host", description=__doc__)
    parser.add_argument("--suite", type=Path, default=Path(__file__).with_name("layers.csv"))
    parser.add_argument("--only", default="", help="a part of the names of the layers to run")
    parser.add_argument("--route", choices=_LAYOUTS, default="jax", help="the front end")
    parser.add_argument(
        "--chains", action="store_true", help="those of --mode chains, in the route's layout"
    )
    parser.add_argument("--driver", choices=["local-sync", "local-task"], default="local-sync")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args(words)
    # Without the cache, each call would fault in fresh pages for its result.
    device = iree.runtime.get_driver(arguments.driver).create_default_device(allocators=["caching"])
    config = iree.runtime.Config(device=device)

    ratios = []
    print(f"{'layer':28}{'IREE µs':>12}{'poolir µs':>12}{'speed-up':>10}")
    for problem, text in _programs(arguments):
        layer = problem.layer
        if not text:
            print(f"{layer.name:28}the front end cannot express it")
            continue
        own, ours = _measure(problem, text, config, arguments.rounds)
        ratios.append(own / ours)
        print(f"{layer.name:28}{1e6 * own:12.1f}{1e6 * ours:12.1f}{ratios[-1]:10.2f}", flush=True)
    if not ratios:
        sys.exit("error: no layer was measured")
    print(f"{f'geometric mean of {len(ratios)}':52}{statistics.geometric_mean(ratios):10.2f}")


if __name__ == "__main__":
    main()
