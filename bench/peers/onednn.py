"""oneDNN's pooling primitives, on the benchmark's own buffers."""

from collections.abc import Iterator

from bench import onednn
from bench.problem import Call, Problem
from bench.reference import Array


def pooling_for(problem: Problem, x: Array, post_op: onednn.PostOp | None = None) -> onednn.Pooling:
    layer = problem.layer
    average = "avg_include_padding" if layer.counts_padding else "avg_exclude_padding"
    onednn.set_num_threads(problem.threads)
    return onednn.Pooling(
        "max" if layer.kind == "max" else average,
        x.shape,
        x.dtype,
        kernel=layer.kernel,
        strides=layer.strides,
        dilations=layer.dilations,
        pad_begin=layer.pad_begin,
        pad_end=layer.floor_pad_end,
        layout=problem.layout,
        training=problem.task != "forward",
        post_op=post_op,
    )


def prepare(problem: Problem) -> Iterator[Call]:
    if problem.layer.adaptive or problem.layer.overhang_matters:
        return
    backward = problem.task == "backward"
    inputs, outputs = problem.buffers()
    buffers = outputs + inputs if backward else inputs + outputs
    try:
        yield Call(pooling_for(problem, buffers[0]).bind(*buffers, backward=backward))
    except onednn.RefusedError:
        return
