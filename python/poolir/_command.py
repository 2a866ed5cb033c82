"""The command `poolir`."""

import argparse
import importlib
import io
import statistics
import sys
import timeit
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from poolir import _core
from poolir._arrays import Array
from poolir._compile import compile, set_num_threads
from poolir._files import write_all


def _import(arguments: argparse.Namespace) -> None:
    try:
        onnx, protobuf = map(importlib.import_module, ("onnx", "google.protobuf.message"))
    except ImportError:
        raise ValueError("importing a model needs onnx: pip install 'poolir[onnx]'") from None
    try:
        model = onnx.load(arguments.model, format="protobuf", load_external_data=False)
    except protobuf.DecodeError:
        raise ValueError(f"expected an ONNX model in {arguments.model}, found other data") from None
    weights = importlib.import_module("poolir.onnx._weights")
    model = weights.LightModel(model, str(arguments.model.parent)).model
    with warnings.catch_warnings(record=True) as left_out:
        warnings.simplefilter("always", UserWarning)
        text = importlib.import_module("poolir.onnx").import_model(model)
    for warning in left_out:
        print(f"warning: {warning.message}", file=sys.stderr)
    if arguments.output:
        write_all({arguments.output: text.encode()})
    else:
        sys.stdout.write(text)


def _load(path: Path) -> Array:
    with path.open("rb") as file:
        try:
            array: Array = np.lib.format.read_array(file, allow_pickle=False)
        except Exception as error:  # A damaged header can raise whatever Python's parser does.
            raise ValueError(f"expected a .npy array in {path}, found: {error}") from None
    # The format has no name for bfloat16, and stores it as two raw bytes.
    return array.view(ml_dtypes.bfloat16) if array.dtype == "V2" else array


def _encode(array: Array) -> memoryview:
    file = io.BytesIO()
    np.save(file, array)
    return file.getbuffer()


def _compile_file(path: Path, options: str) -> dict[str, _core.Function]:
    text = path.read_text("utf-8", errors="replace")
    if "\0" in text:
        raise ValueError(
            f"expected UTF-8 text in {path}, found NUL bytes, as in UTF-16 or bytecode"
        )
    try:
        return compile(text, options=options)
    except ValueError as error:
        raise ValueError(str(error).replace("<text>", str(path))) from None


def _choose(functions: dict[str, _core.Function], name: str | None) -> _core.Function:
    if name is None and len(functions) == 1:
        (name,) = functions
    if name not in functions:
        known = ", ".join(functions) or "the file's public functions, of which there are none"
        raise ValueError(f"expected --function to be one of {known}; found {name or 'none'}")
    return functions[name]


def _report_time(function: _core.Function, inputs: list[Array], out: Any) -> None:
    timer = timeit.Timer(lambda: function(*inputs, out=out))
    number = max(1, int(0.02 / timer.timeit(1)))
    seconds = statistics.median(timer.repeat(15, number)) / number
    moved = sum(array.nbytes for array in (*inputs, *(out or ())))
    print(f"{seconds * 1e6:.1f} us per call, {moved / seconds / 1e9:.1f} GB/s")


def _run(arguments: argparse.Namespace) -> None:
    if arguments.threads is not None:
        set_num_threads(arguments.threads)
    inputs = [_load(path) for path in arguments.inputs]
    function = _choose(_compile_file(arguments.source, arguments.options), arguments.function)
    returned = function(*inputs)
    out = returned if returned is None or isinstance(returned, tuple) else (returned,)
    # A function on memrefs leaves its results in its last arguments.
    results = out or inputs[max(0, len(inputs) - len(arguments.output)) :]
    if arguments.output and len(arguments.output) != len(results):
        raise ValueError(f"expected -o {len(results)} time(s), found {len(arguments.output)}")
    if len(set(arguments.output)) < len(arguments.output):
        raise ValueError("expected a different file for each -o, found one twice")
    write_all(dict(zip(arguments.output, map(_encode, results), strict=False)))
    if arguments.time:
        _report_time(function, inputs, out)
    elif not arguments.output:
        for result in out or inputs[-1:]:
            print(result)


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="poolir", description="Import and run pooling layers.")
    parser.add_argument("--version", action="version", version=f"poolir {_core.VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("import", help="print a model's pooling nodes as MLIR functions")
    command.set_defaults(handler=_import)
    command.add_argument("model", type=Path, help="an .onnx file")
    command.add_argument("-o", "--output", type=Path, help="write to this file instead")

    command = commands.add_parser("run", help="compile a function and run it on .npy files")
    command.set_defaults(handler=_run)
    add = command.add_argument
    add("source", type=Path, help="an .mlir file")
    # With nargs="*", argparse would refuse files that follow an option.
    inputs = add("inputs", type=Path, nargs="+", default=[], help="one .npy file per argument")
    inputs.required = False
    add("-o", "--output", type=Path, action="append", default=[], help="one .npy file per result")
    add("-f", "--function", metavar="NAME", help="needed if the file has several")
    add("--time", action="store_true", help="print the median time of a call")
    add("--threads", type=int, metavar="N", help="default: the CPUs that it may use")
    add("--options", default="", help="options of --pool-to-llvm-pipeline")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _make_parser().parse_args(argv)
    try:
        arguments.handler(arguments)
        sys.stdout.flush()
    except (OSError, TypeError, ValueError, MemoryError) as error:
        # The compiler's diagnostics carry their own place and severity.
        print(error if "error: " in str(error) else f"error: {error}", file=sys.stderr)
        return 1
    return 0
