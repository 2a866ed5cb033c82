"""oneDNN's pooling primitives, on the benchmark's own buffers."""

from collections.abc import Iterator

from bench import onednn
from bench.problem import Call, Problem


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    if layer.overhang_matters:
        return
    average = "avg_include_padding" if layer.counts_padding else "avg_exclude_padding"
    backward = problem.task == "backward"
    inputs, outputs = problem.buffers()
    buffers = outputs + inputs if backward else inputs + outputs
    onednn.set_num_threads(problem.threads)
    try:
        pooling = onednn.Pooling(
            "max" if layer.kind == "max" else average,
            buffers[0].shape,
            problem.dtype,
            kernel=layer.kernel,
            strides=layer.strides,
            dilations=layer.dilations,
            pad_begin=layer.pad_begin,
            pad_end=layer.floor_pad_end,
            layout=problem.layout,
            training=problem.task != "forward",
        )
        yield Call(pooling.bind(*buffers, backward=backward))
    except onednn.RefusedError:
        return
