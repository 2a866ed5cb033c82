"""poolir's compiled kernels."""

import functools
import importlib
from collections.abc import Callable, Iterator
from types import ModuleType

from bench.problem import Call, Problem
from bench.reference import Array

_ELEMENT_TYPES = {
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "uint8": "i8",
    "int32": "i32",
}


def _poolir() -> ModuleType:
    return importlib.import_module("poolir")


def shaped_type(container: str, array: Array, dynamic_axes: tuple[int, ...] = ()) -> str:
    """Spell the MLIR tensor or memref type of an array."""
    sizes = ("?" if axis in dynamic_axes else str(size) for axis, size in enumerate(array.shape))
    return f"{container}<{'x'.join(sizes)}x{_ELEMENT_TYPES[array.dtype.name]}>"


def _clauses(problem: Problem) -> str:
    layer = problem.layer
    window = ("kernel", "strides", "dilations", "pad_begin", "pad_end")
    clauses = [f"{name} = {list(getattr(layer, name))}" for name in window]
    optional = {
        f"rounding = {layer.rounding}": True,
        f"divisor = {layer.divisor}": layer.kind == "avg",
        "index_encoding = window": problem.has_indices,
        "unsigned": problem.dtype.kind == "u",
    }
    return " ".join(clauses + [clause for clause, applies in optional.items() if applies])


def module_text(problem: Problem, dynamic: bool = False) -> str:
    """A function @layer over the problem's buffers, optionally of any batch and spatial size."""
    layer = problem.layer
    dynamic_axes = (0, *problem.spatial_axes) if dynamic else ()
    (reads, writes), (inputs, outputs) = problem.operands, problem.buffers()
    types = {
        name: shaped_type("memref", array, dynamic_axes)
        for name, array in zip(reads + writes, inputs + outputs, strict=True)
    }

    def group(keyword: str, names: list[str]) -> str:
        values = ", ".join(f"%{name}" for name in names)
        return f"{keyword}({values} : {', '.join(types[name] for name in names)})" if names else ""

    op = f"pool.pool{layer.rank}d" + ("_grad" if problem.task == "backward" else "")
    arguments = ", ".join(f"%{name}: {type_}" for name, type_ in types.items())
    return f"""func.func @layer({arguments}) {{
  {op} {layer.kind} {problem.layout} {_clauses(problem)}
    {group("ins", reads[:1])} {group("indices", reads[1:])} {group("outs", writes)}
  return
}}
"""


def use_threads(problem: Problem) -> Callable[[], object]:
    return functools.partial(_poolir().set_num_threads, problem.threads)


def prepare(problem: Problem, dynamic: bool = False) -> Iterator[Call]:
    function = _poolir().compile(module_text(problem, dynamic), options=problem.options)["layer"]
    inputs, outputs = problem.buffers()
    yield Call(functools.partial(function, *inputs, *outputs), activate=use_threads(problem))


def prepare_compilation(problem: Problem) -> Iterator[Call]:
    """The step from text to a callable. The check runs that callable."""
    text = module_text(problem)

    def run_compiled() -> dict[str, Array]:
        next(prepare(problem)).run()
        return {"y": problem.destination("y")}

    yield Call(lambda: _poolir().compile(text, options=problem.options)["layer"], run_compiled)
