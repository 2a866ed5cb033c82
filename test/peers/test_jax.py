"""With poolir.jax enabled, JAX gives the results that it gives without.

The data are small integers, so every sum is exact and most windows hold ties.
"""

import functools
import os
import re
import signal
import sys
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import poolir.jax
import pytest
from jax import lax

IMAGE = (2, 12, 11, 32)
REDUCERS = {"max": lax.max, "min": lax.min, "sum": lax.add}


@pytest.fixture(autouse=True)
def fresh_state():
    poolir.jax.report(clear=True)
    yield
    poolir.jax.disable()


def data(shape=IMAGE, dtype="float32", seed=0):
    low = 0 if np.dtype(dtype).kind in "ub" else -3
    return np.random.default_rng(seed).integers(low, 4, shape).astype(dtype)


def identity(kind, dtype):
    if np.dtype(dtype).kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    else:
        low, high = -np.inf, np.inf
    return np.array({"max": low, "min": high, "sum": 0}[kind], dtype)


def pool(kind, x, window=(1, 3, 3, 1), strides=(1, 2, 2, 1), padding="SAME", **more):
    start = identity(kind, x.dtype)
    return lax.reduce_window(x, start, REDUCERS[kind], window, strides, padding, **more)


max_pool, sum_pool = functools.partial(pool, "max"), functools.partial(pool, "sum")


def general(start, reducer):
    return lambda x: lax.reduce_window(x, start, reducer, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")


def with_gradient(function):
    def both(x):
        y, pull_back = jax.vjp(function, x)
        return y, pull_back(jnp.asarray(data(y.shape, y.dtype, seed=1)))

    return both


def compare(function, *arguments, jit=True):
    """Assert that poolir changes no result, and return its report."""
    function = jax.jit(function) if jit else function
    expected = function(*arguments)
    with poolir.jax.enable():
        found = function(*arguments)
    for ours, stock in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert ours.dtype == stock.dtype
        np.testing.assert_array_equal(np.asarray(ours, complex), np.asarray(stock, complex))
    return poolir.jax.report(clear=True)


def taken(report):
    """The ops of a report, all of which must have gone to poolir."""
    assert all(entry.ran_in == "poolir" for entry in report), report
    return {entry.op for entry in report}


@pytest.mark.repeat(16, 400)
def test_random_windows(rng):
    """Windows on any axes, with pads that may leave some of them empty."""
    kind, rank = rng.choice(list(REDUCERS)), rng.randint(1, 5)
    floats = ["float32", "float32", "float64", "float16", "bfloat16"]
    dtype = rng.choice(floats + ["int8", "uint8", "int16", "uint32"] * (kind != "sum"))
    first = rng.randrange(rank)
    spatial = [first, *(n for n in range(first + 1, min(first + 3, rank)) if rng.random() < 0.7)]
    is_dilated = rng.random() < 0.3
    axes = [(rng.randint(1, 9), 1, 1, 1, (0, 0)) for _ in range(rank)]
    for axis in spatial:
        kernel, dilation = rng.randint(2, 4), rng.randint(1, 2) if is_dilated else 1
        pads = (rng.choice((0, 0, 1, 2, 5)), rng.choice((0, 0, 1, 2, 5)))
        axes[axis] = (rng.randint(8, 14), kernel, rng.randint(1, 4), dilation, pads)
    # Enough taps that a kernel pays.
    while np.prod([size // stride * kernel for size, kernel, stride, *_ in axes]) < 2**16:
        axis = rng.randrange(rank)
        axes[axis] = (axes[axis][0] * 2 + 1, *axes[axis][1:])
    shape, window, strides, dilations, padding = zip(*axes, strict=True)
    forward = functools.partial(
        pool, kind, window=window, strides=strides, padding=padding, window_dilation=dilations
    )

    # JAX has no gradient for a dilated max.
    has_gradient = dtype in floats and (kind == "sum" or not is_dilated)
    with jax.enable_x64(dtype == "float64"):
        x = data(shape, dtype, rng.getrandbits(32))
        report = compare(with_gradient(forward) if has_gradient else forward, x)
    assert len(taken(report)) == 1 + has_gradient


@pytest.mark.parametrize("kind", REDUCERS)
def test_nan_and_infinities(kind):
    x = data()
    x.flat[::97], x.flat[1::89], x.flat[2::83], x[1, :5] = np.nan, np.inf, -np.inf, -np.inf
    assert taken(compare(functools.partial(pool, kind), x)) == {f"reduce_window_{kind}"}


def test_a_window_with_nan_or_only_the_identity_follows_rule_i1():
    x = np.zeros(IMAGE, np.float32)
    x[0, :2, :2, 0], x[0, 0, 1, 1] = -np.inf, np.nan
    poolir.jax.enable()
    dx = jax.grad(lambda x: max_pool(x, (1, 2, 2, 1), (1, 2, 2, 1)).sum())(x)
    assert dx[0, :2, :2, 0].tolist() == [[1, 0], [0, 0]]
    assert dx[0, :2, :2, 1].tolist() == [[0, 1], [0, 0]]


def second_derivative(function):
    first = jax.grad(lambda x: (function(x) ** 2).sum())
    return jax.grad(lambda x: (first(x) * jnp.flip(x)).sum())


TRANSFORMS = {
    "vmap": lambda f: lambda x: jax.vmap(with_gradient(f))(jnp.stack([x, -x])),
    "inner vmap": lambda f: lambda x: jax.vmap(with_gradient(f), 2)(jnp.stack([x, -x], 2)),
    "grad of grad": second_derivative,
    "jvp of grad": lambda f: lambda x: jax.jvp(with_gradient(f), (x,), (jnp.flip(x),)),
    "checkpoint": lambda f: with_gradient(jax.checkpoint(f)),
    "scan": lambda f: with_gradient(lambda x: lax.map(f, jnp.stack([x, -x]))),
    "transposed": lambda f: with_gradient(lambda x: f(x.transpose(0, 2, 1, 3)).T),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transformations(name):
    report = compare(lambda x: [TRANSFORMS[name](f)(x) for f in (max_pool, sum_pool)], data())
    ours = [entry for entry in report if "forward-mode" not in entry.reason]
    assert taken(ours) >= {"select_and_scatter_add", "reduce_window_sum (gradient)"}


def test_without_jit():
    report = compare(
        lambda x: [with_gradient(f)(x) for f in (max_pool, sum_pool)], data(), jit=False
    )
    assert taken(report) == {"reduce_window_max", "reduce_window_sum", "select_and_scatter_add"}


@pytest.mark.parametrize(
    "reducer, start", [(jnp.maximum, -np.inf), (lambda a, b: b + a, 0.0), (jnp.minimum, np.inf)]
)
def test_other_spellings_of_a_reducer(reducer, start):
    assert taken(compare(general(start, reducer), data())) == {"reduce_window"}


@pytest.mark.parametrize(
    "value, pads, strides",
    [
        (1.0, (2, 2, 1), 1),  # Not zeros.
        (0.0, (3, 2, 1), 1),  # The first window holds no dy.
        (0.0, (2, 4, 1), 1),  # One more window of the forward sum would fit.
        (0.0, (2, 2, 1), 2),
    ],
)
def test_a_padded_sum_that_is_no_gradient(value, pads, strides):
    def function(x):
        padded = lax.pad(x, value, [(0, 0, 0), pads, pads, (0, 0, 0)])
        return sum_pool(padded, strides=(1, strides, strides, 1), padding="VALID")

    assert taken(compare(function, data())) == {"reduce_window_sum"}


@pytest.mark.parametrize("divisor", [4, 0.5, -2, 2.0**40, 0])
def test_the_gradient_of_an_average(divisor):
    """Only a divisor that a kernel takes may go into it."""
    average = with_gradient(lambda x: sum_pool(x, (1, 2, 2, 1)) / float(divisor))
    assert "reduce_window_sum (gradient)" in taken(compare(average, data()))


def transposed_sum(window, strides):
    return jax.linear_transpose(lambda x: sum_pool(x, window, strides, "VALID"), data())


LEFT_TO_XLA = [
    ("wrap around", sum_pool, data(dtype="int8") * 40),
    ("complex64", sum_pool, data(dtype="complex64")),
    ("complex64", general(0j, jnp.add), data(dtype="complex64")),
    ("float8", max_pool, data(dtype="float8_e5m2")),
    (
        "base dilation",
        lambda x: max_pool(x, padding=[(0, 0)] * 4, base_dilation=(1, 2, 2, 1)),
        data(),
    ),
    ("negative", lambda x: max_pool(x, padding=[(0, 0), (-1, 1), (0, 0), (0, 0)]), data()),
    ("more than 3 axes", lambda x: max_pool(x, (2, 2, 2, 2)), data()),
    ("one element", lambda x: max_pool(x, (1, 1, 1, 1), (1, 1, 1, 1)), data()),
    ("one element", lambda x: max_pool(x, (1,) * 4, (1,) * 4, [(1, 1)] * 4), data()),
    ("empty", max_pool, data((0, 12, 11, 16))),
    ("empty", lambda x: max_pool(x, (1, 13, 3, 1), padding="VALID"), data()),
    ("limit", lambda x: max_pool(x, strides=(1, 2**25, 1, 1)), data()),
    ("start value", general(1.0, lax.max), data()),
    ("start value", lambda x: general(x[0, 0, 0, 0], lax.max)(x), data()),
    ("reducer", general(1.0, lax.mul), data()),
    ("reducer", general(0.0, lambda a, b: a + a), data()),
    ("reducer", general(-np.inf, lambda a, b: (lax.max(a, b), b)[1]), data()),
    ("forward-mode", lambda x: jax.jvp(max_pool, (x,), (jnp.flip(x),))[1], data()),
    ("small", with_gradient(max_pool), data((1, 4, 4, 2))),
    ("constant", lambda x: x * sum_pool(jnp.ones((1, 1, 1, 32))), data()),
    ("copies", transposed_sum((1, 12, 11, 1), (1, 1, 1, 1)), data((2, 1, 1, 32))),
    ("copies", transposed_sum((1, 1, 1, 1), (1, 2, 2, 1)), data((2, 6, 6, 32))),
    ("cumulative", lambda x: (jnp.cumsum(x, 1), lax.cummax(x, 2, reverse=True)), data()),
]


@pytest.mark.parametrize("reason, function, x", LEFT_TO_XLA, ids=[case[0] for case in LEFT_TO_XLA])
def test_what_stays_with_xla(reason, function, x):
    report = compare(function, x)
    assert report
    assert all(entry.ran_in == "xla" and reason in entry.reason for entry in report), report


def tiled(x, kind="max"):
    return pool(kind, x, (1, 2, 2, 1))


def convolve(x):
    weights = data((1, 1, x.shape[-1], 32), x.dtype, seed=2)
    return lax.conv_general_dilated(
        x, weights, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC")
    )


def layer(x):
    return jax.nn.relu(convolve(x) + 1)


FUSED = {
    "after a layer": lambda x: tiled(layer(x)),
    "before a layer": lambda x: layer(tiled(x)),
    "an average before a layer": lambda x: layer(tiled(x, "sum") / 4),
    "after elementwise ops": lambda x: tiled(x * 2 + 1, "min"),
    "through calls": lambda x: jax.jit(tiled)(jax.jit(layer)(x)),
    "through reshapes": lambda x: tiled(x).reshape(2, -1) @ data((6 * 6 * 32, 16)),
    "in a loop": lambda x: lax.map(lambda each: tiled(layer(each)), jnp.stack([x, -x])),
    "global": lambda x: sum_pool(layer(x), (1, 12, 11, 1), (1, 1, 1, 1), "VALID"),
}


@pytest.mark.parametrize("name", FUSED)
def test_a_fusion_is_not_split(name):
    (entry,) = compare(FUSED[name], data())
    assert (entry.ran_in, entry.seconds) == ("xla", None)
    assert "fuses" in entry.reason
    with poolir.jax.enable():
        program = jax.jit(FUSED[name]).lower(data()).compile().as_text()
    assert "poolir_kernel" not in program


def with_input(x):
    hidden = layer(x)
    return hidden, tiled(hidden)


NOT_FUSED = {
    "alone": (tiled, data()),
    "alone, through calls": (jax.jit(lambda x: jax.jit(tiled)(x.reshape(IMAGE))), data().ravel()),
    "an average alone": (lambda x: tiled(x, "sum") / 4, data()),
    "alone in a loop": (lambda x: lax.map(tiled, x), data((3, *IMAGE))),
    "an input that is kept": (with_input, data()),
    "between barriers": (
        lambda x: layer(lax.optimization_barrier(tiled(lax.optimization_barrier(layer(x))))),
        data(),
    ),
    "training": (with_gradient(lambda x: tiled(layer(x)) ** 2), data()),
    "overlapping": (lambda x: layer(max_pool(layer(x))), data()),
    "few channels": (lambda x: layer(tiled(x + 1)), data((2, 24, 22, 8))),
    "channels first": (lambda x: max_pool(x + 1, (1, 1, 2, 2), (1, 1, 2, 2)), data()),
    "integers": (lambda x: tiled(x + 1), data(dtype="int32")),
    "a sum of halves": (lambda x: tiled(x + 1, "sum"), data(dtype="bfloat16")),
}


@pytest.mark.parametrize("name", NOT_FUSED)
def test_a_kernel_runs_where_no_fusion_gains(name):
    assert taken(compare(*NOT_FUSED[name]))


def test_the_report_shows_time():
    """Two entries share a kernel, and only one of them runs."""
    x = data()
    poolir.jax.enable()
    executable = jax.jit(max_pool).lower(x).compile()
    jax.jit(general(-np.inf, jnp.maximum)).lower(x).compile()
    assert [entry.seconds for entry in poolir.jax.report()] == [None, None]
    executable(x).block_until_ready()
    once, idle = poolir.jax.report()
    assert once.seconds > 0 and idle.seconds is None
    assert poolir.jax.report()[0].seconds == once.seconds
    executable(x).block_until_ready()
    twice, _ = poolir.jax.report(clear=True)
    assert twice.calls == 1 and twice.seconds > once.seconds
    assert not poolir.jax.report()
    executable(x).block_until_ready()
    (later,) = poolir.jax.report()
    assert later == once._replace(calls=0) and later.seconds > 0


def test_keras(monkeypatch, tmp_path):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    from keras import layers

    poolings = [layers.MaxPooling2D(3, 2), layers.AveragePooling2D(4, 2), layers.MaxPooling1D(4)]

    def function(x):
        inputs = (x, x, x.reshape(2, -1, 32))
        return [with_gradient(f)(each) for f, each in zip(poolings, inputs, strict=True)]

    assert len(report := compare(function, data())) == 6
    assert len(taken(report)) == 4


def test_the_switch_reaches_compiled_functions():
    function, x = jax.jit(max_pool), data()
    stock = function.lower(x).as_text()
    poolir.jax.enable()
    with poolir.jax.enable():
        executable = function.lower(x).compile()
    with poolir.jax.disable():
        assert function.lower(x).as_text() == stock
    assert "poolir" in function.lower(x).as_text()
    assert "poolir" not in function.trace(x).lower(lowering_platforms=("tpu",)).as_text()
    poolir.jax.disable()
    poolir.jax.disable()
    assert function.lower(x).as_text() == stock
    np.testing.assert_array_equal(executable(x), function(x))


def test_a_call_runs_no_python():
    poolir.jax.enable()
    function, x = jax.jit(with_gradient(max_pool)), jnp.asarray(data())
    function(x)
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
    y, _ = function(x)
    sys.setprofile(None)
    y.block_until_ready()
    assert not calls
    assert "callback" not in function.lower(x).compile().as_text()


@pytest.mark.parametrize("sizes", ["2, 12, 11, 32", "n, 2 * h, 11, c"])
def test_an_exported_program_needs_no_poolir(sizes):
    function = jax.jit(lambda x: max_pool(x) + sum_pool(x))
    poolir.jax.enable()
    expected = function(data())
    like = jax.ShapeDtypeStruct(jax.export.symbolic_shape(sizes), np.float32)
    exported = jax.export.export(function)(like)
    for program in (exported, exported.vjp()):
        assert "poolir_" not in program.mlir_module()
    assert "exported" in poolir.jax.report()[-1].reason
    np.testing.assert_array_equal(exported.call(data()), expected)


def both_pools(x):
    return max_pool(x) + sum_pool(x)


@pytest.mark.parametrize("platforms", [["cpu", "cuda"], ["tpu", "cpu", "rocm"], ["cuda", "tpu"]])
def test_export_for_several_platforms(platforms):
    function = jax.jit(with_gradient(both_pools))

    def export():
        exported = jax.export.export(function, platforms=platforms)(data())
        return exported, exported.mlir_module().count("stablehlo.case")

    _, branches = export()
    expected = function(data())
    poolir.jax.enable()
    exported, found = export()
    assert found == branches
    if "cpu" in platforms:
        jax.tree.map(np.testing.assert_array_equal, exported.call(data()), expected)


@pytest.mark.parametrize(
    "function",
    [max_pool, lambda x: sum_pool(x) / 4, lambda x: jax.vjp(sum_pool, x)[1](max_pool(x))[0]],
)
def test_a_lowered_program_is_plain_stablehlo(function):
    x = data()
    expected = function(x)
    with poolir.jax.enable():
        lowered = jax.jit(function).lower(x)
    executable = lowered.compile()
    assert "poolir_kernel" in executable.as_text()
    text = lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)
    assert "custom_call" not in text
    for run in (executable, poolir.compile(text)["main"]):
        np.testing.assert_array_equal(run(x), expected)


def test_a_signal_during_a_compilation(monkeypatch):
    def signal_and_compile(text):
        os.kill(os.getpid(), signal.SIGUSR1)
        return poolir.compile(text)

    poolir.jax.enable()
    monkeypatch.setattr("poolir.jax._calls.compile", signal_and_compile)
    previous = signal.signal(signal.SIGUSR1, lambda *_: sys.exit(7))
    with pytest.raises(SystemExit, match="7"):
        jax.jit(max_pool)(data((3, 13, 9, 19))).block_until_ready()
    signal.signal(signal.SIGUSR1, previous)


@pytest.mark.parametrize(
    "attributes, message",
    [
        ({}, "only attribute"),
        ({"kernel": "no MLIR"}, "poolir: .*error"),
        ({"kernel": "func.func @kernel(%x: memref<9xf32>, %y: memref<9xf32>) { return }"}, "sizes"),
    ],
)
def test_a_damaged_call_is_an_error(attributes, message):
    poolir.jax.enable()
    call = jax.ffi.ffi_call("poolir_kernel", jax.ShapeDtypeStruct((4,), np.float32))
    with pytest.raises(Exception, match=re.compile(message, re.DOTALL)):
        call(data((4,)), **attributes).block_until_ready()


@pytest.mark.parametrize("change", ["older", "newer", "moved"])
def test_an_unknown_jax_is_refused(monkeypatch, change):
    if change == "moved":
        monkeypatch.delattr("jax._src.interpreters.mlir._uncacheable_primitives")
    else:
        monkeypatch.setattr(jax, "__version_info__", (0, 9, 2) if change == "older" else (1, 0, 0))
    monkeypatch.delitem(sys.modules, "poolir.jax._internals")
    with pytest.raises(ImportError, match=f"knows those of jax .* Found jax {jax.__version__}"):
        __import__("poolir.jax._internals")


class Network(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.max_pool(nn.relu(nn.Conv(16, (3, 3))(x)), (3, 3), (2, 2), "SAME")
        x = nn.avg_pool(nn.relu(nn.Conv(16, (3, 3))(x)), (3, 3), (2, 2), "SAME", False)
        return nn.Dense(4)(x.reshape(len(x), -1))


def test_a_flax_network_trains_to_the_same_loss():
    labels = np.arange(32) % 4
    images = np.random.default_rng(0).normal(size=(32, 12, 12, 1)).astype(np.float32)
    images[np.arange(32), 3 * labels] += 2
    shapes = jax.eval_shape(Network().init, jax.random.key(0), images)
    rng = np.random.default_rng(1)
    start = jax.tree.map(lambda like: rng.normal(0, 0.1, like.shape).astype(np.float32), shapes)

    def loss(weights):
        logits = Network().apply(weights, images)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    @jax.jit
    def step(weights):
        value, gradients = jax.value_and_grad(loss)(weights)
        return jax.tree.map(lambda w, g: w - 0.2 * g, weights, gradients), value

    def train():
        weights = start
        for _ in range(40):
            weights, value = step(weights)
            yield float(value)

    expected = list(train())
    with poolir.jax.enable():
        found = list(train())
    assert expected[-1] < expected[0] / 4
    np.testing.assert_allclose(found, expected, rtol=1e-3)
    assert len({entry.op for entry in poolir.jax.report() if entry.ran_in == "poolir"}) == 4


def test_the_manual(capsys):
    manual = (Path(__file__).parents[2] / "docs/jax.md").read_text()
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    printed, shown = capsys.readouterr().out, re.search(r"```text\n(.*?)```", manual, re.DOTALL)[1]
    printed, shown = (re.sub(r"\d+\.\d{3}", "time", each).split() for each in (printed, shown))
    assert printed == shown
