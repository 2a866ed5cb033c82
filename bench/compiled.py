"""poolir's compiled kernels."""

import functools
import importlib
from collections.abc import Callable, Iterator
from types import ModuleType

from bench import machine
from bench.problem import Call, Problem
from bench.reference import Array

_ELEMENT_TYPES = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "uint8": "i8",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
}


def _poolir() -> ModuleType:
    return importlib.import_module("poolir")


def element_type(array: Array) -> str:
    return _ELEMENT_TYPES[array.dtype.name]


def shaped_type(container: str, array: Array, dynamic_axes: tuple[int, ...] = ()) -> str:
    """Spell the MLIR tensor or memref type of an array."""
    sizes = ("?" if axis in dynamic_axes else str(size) for axis, size in enumerate(array.shape))
    return f"{container}<{'x'.join(sizes)}x{element_type(array)}>"


def op_head(problem: Problem) -> str:
    """The problem's pool op, up to its operands."""
    layer = problem.layer
    reads, writes = problem.operands
    encoding = (reads if problem.task == "backward" else writes)[-1]
    name = f"pool.{'adaptive_' * bool(layer.adaptive)}pool{layer.rank}d"
    words = [name + "_grad" * (problem.task == "backward"), layer.kind, problem.layout]
    if not layer.adaptive:
        window = ("kernel", "strides", "dilations", "pad_begin", "pad_end")
        words += [f"{name} = {list(getattr(layer, name))}" for name in window]
        words.append(f"rounding = {layer.rounding}")
    optional = {
        f"divisor = {layer.divisor}": not layer.selects,
        f"p = {layer.p:f}": layer.kind == "lp",
        f"index_encoding = {encoding}": problem.has_indices,
        "unsigned": problem.dtype.kind == "u",
    }
    return " ".join(words + [clause for clause, applies in optional.items() if applies])


def module_text(problem: Problem) -> str:
    """A function @layer over the problem's buffers."""
    dynamic_axes = (0, *problem.spatial_axes) if problem.dynamic else ()
    reads, writes = problem.operands
    types = {
        name: shaped_type("memref", problem.placeholder(name), dynamic_axes)
        for name in reads + writes
    }

    def group(keyword: str, names: list[str]) -> str:
        values = ", ".join(f"%{name}" for name in names)
        return f"{keyword}({values} : {', '.join(types[name] for name in names)})" if names else ""

    saved = group("indices" if problem.has_indices else "input", reads[1:])
    arguments = ", ".join(f"%{name}: {type_}" for name, type_ in types.items())
    return f"""func.func @layer({arguments}) {{
  {op_head(problem)}
    {group("ins", reads[:1])} {saved} {group("outs", writes)}
  return
}}
"""


def use_threads(problem: Problem) -> Callable[[], object]:
    return functools.partial(_poolir().set_num_threads, problem.threads)


def compile_layer(text: str, problem: Problem) -> Callable[..., object]:
    return _poolir().compile(text, target=machine.target, options=problem.options)["layer"]


def call_of(text: str, problem: Problem) -> Call:
    """The function of `text`, over the problem's buffers."""
    function = compile_layer(text, problem)
    inputs, outputs = problem.buffers()
    return Call(functools.partial(function, *inputs, *outputs), activate=use_threads(problem))


def prepare(problem: Problem) -> Iterator[Call]:
    yield call_of(module_text(problem), problem)


def prepare_compilation(problem: Problem) -> Iterator[Call]:
    """The step from text to a callable. The check runs that callable."""

    def run_compiled() -> dict[str, Array]:
        next(prepare(problem)).run()
        return problem.results()

    yield Call(functools.partial(compile_layer, module_text(problem), problem), run_compiled)
