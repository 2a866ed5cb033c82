"""libpoolrt's backward helper, through its C interface."""

import ctypes
import functools
from collections.abc import Iterator

from bench import native
from bench.problem import Call, Problem

_KINDS = {"max": 0, "avg": 2}
_LAYOUTS = {"channels_last": 0, "channels_first": 1, "blocked": 2}
_SIZE_RULES = {"floor": 0, "ceil": 1}
_ADAPTIVE = 5
_DIVISOR_MODES = {"": 0, "valid": 1, "padded": 2}
_ENCODINGS = {"plane": 0, "window": 2}

_PerAxis = ctypes.c_int64 * 3
_PER_AXIS = ("input", "output", "kernel", "strides", "dilations", "pad_begin", "pad_end")


def _integers(*names: str) -> Iterator[tuple[str, type]]:
    return ((name, ctypes.c_int64) for name in names)


class _Descriptor(ctypes.Structure):
    """poolrt_desc."""

    _fields_ = (
        *_integers("struct_size", "kind", "layout", "rank", "batch", "channels", "block"),
        *((name, _PerAxis) for name in _PER_AXIS),
        *_integers("size_rule", "divisor_mode", "divisor"),
        ("p", ctypes.c_double),
        *_integers("nan_mode", "index_encoding", "index_bytes", "task_bytes"),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(native.BUILD / "lib" / "libpoolrt.so"))
    library.poolrt_last_error.restype = ctypes.c_char_p
    return library


def prepare(problem: Problem) -> Iterator[Call]:
    layer, library = problem.layer, _library()
    encoding = "plane" if layer.adaptive else "window"
    indices = problem.given(encoding) if problem.has_indices else None
    descriptor = _Descriptor(
        struct_size=ctypes.sizeof(_Descriptor),
        kind=_KINDS[layer.kind],
        layout=_LAYOUTS[problem.layout],
        rank=layer.rank,
        batch=layer.batch,
        channels=layer.channels + -layer.channels % problem.block,
        block=problem.block,
        size_rule=_ADAPTIVE if layer.adaptive else _SIZE_RULES[layer.rounding],
        divisor_mode=_DIVISOR_MODES[layer.divisor],
        index_encoding=_ENCODINGS[encoding],
        index_bytes=0 if indices is None else indices.itemsize,
        **{name: _PerAxis(*getattr(layer, name)) for name in _PER_AXIS},
    )
    arrays = (problem.given("dy"), None, indices, problem.destination("dx"))
    pointers = (None if each is None else ctypes.c_void_p(each.ctypes.data) for each in arrays)
    run = functools.partial(library.poolrt_backward_f32, ctypes.byref(descriptor), *pointers)
    if run() != 0:
        raise RuntimeError(library.poolrt_last_error().decode())
    yield Call(run, activate=functools.partial(library.poolrt_set_num_threads, problem.threads))
