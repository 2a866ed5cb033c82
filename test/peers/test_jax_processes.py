"""poolir.jax on several devices and in several processes.

JAX fixes its devices when it starts, so each test runs functions of this file in new processes.
"""

import functools
import os
import pickle
import random
import re
import socket
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import poolir.jax
import pytest
from jax import lax
from jax.experimental import serialize_executable
from jax.experimental.compilation_cache import compilation_cache
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

COMMUNICATION = re.compile(r"all-gather|all-reduce|all-to-all|collective-|reduce-scatter")
GATHER = re.compile(r" (?:all-gather|all-reduce|all-to-all)(?:-start)?\(")
X = np.random.default_rng(0).integers(-3, 4, (4, 16, 16, 32)).astype(np.float32)
BATCH_AND_CHANNELS = P("a", None, None, "b")


def start(function, *arguments, devices=4):
    environment = os.environ | {
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": str(devices),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    command = [sys.executable, __file__, function.__name__, *map(str, arguments)]
    return subprocess.Popen(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def finish(*processes):
    """Wait for the processes to succeed, and return what each has printed."""
    try:
        outputs = [process.communicate(timeout=300) for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert not any(process.returncode for process in processes), "".join(e for _, e in outputs)
    return [printed for printed, _ in outputs]


def step(x, window=((1, 3, 3, 1), (1, 2, 2, 1), "SAME"), kinds=("max", "sum")):
    """Every kind of call: a max, a sum and their gradients."""
    reducers = {"max": (-np.inf, lax.max), "sum": (0.0, lax.add)}

    def forward(x):
        first, *others = (lax.reduce_window(x, *reducers[kind], *window) for kind in kinds)
        return sum(others, first)

    y, pull_back = jax.vjp(forward, x)
    return y, *pull_back(y)


def make_mesh(axis_type=AxisType.Auto):
    return jax.make_mesh((2, 2), ("a", "b"), (axis_type, axis_type))


def place(mesh, spec):
    return jax.make_array_from_callback(X.shape, NamedSharding(mesh, spec), X.__getitem__)


def check(function, x, expected, shard_type, communicates=False):
    """Run a sharded function, whose kernels must be for shards of the type that is given."""
    executable = jax.jit(function).lower(x).compile()
    program = executable.as_text()
    assert f"memref<{shard_type}xf32>" in program, program
    assert not re.search("reduce-window|select-and-scatter", program), program
    assert bool(COMMUNICATION.search(program)) == communicates, program
    check_values(executable(x), expected)


def check_values(results, expected):
    for found, whole in zip(jax.block_until_ready(results), expected, strict=True):
        for shard in found.addressable_shards:
            np.testing.assert_array_equal(shard.data, whole[shard.index])


def stock(function):
    with poolir.jax.disable():
        return [np.asarray(result) for result in jax.jit(function)(X)]


def check_batch_and_channels(expected):
    mesh, spec = make_mesh(), BATCH_AND_CHANNELS
    check(step, place(mesh, spec), expected, "2x16x16x16")
    mapped = jax.shard_map(step, mesh=mesh, in_specs=spec, out_specs=spec)
    check(mapped, place(mesh, spec), expected, "2x16x16x16")


def shard_on_host_devices():
    expected, mesh = stock(step), make_mesh()
    poolir.jax.enable()
    check_batch_and_channels(expected)
    check(step, place(mesh, P("b")), expected, "2x16x16x32")
    check(step, place(mesh, P()), expected, "4x16x16x32")
    with jax.set_mesh(explicit := make_mesh(AxisType.Explicit)):
        check(step, place(explicit, BATCH_AND_CHANNELS), expected, "2x16x16x16")
    report = poolir.jax.report(clear=True)
    assert "reduce_window_sum (gradient)" in str(report)
    assert all(entry.calls and entry.seconds > 0 for entry in report), report
    partly = jax.shard_map(step, mesh=mesh, in_specs=P("a"), out_specs=P("a"), axis_names={"a"})
    check(partly, place(mesh, BATCH_AND_CHANNELS), expected, "2x16x16x16")

    # Only here is a spatial axis gathered.
    check(partly, place(mesh, P("a", "b")), expected, "2x16x16x32", communicates=True)

    def uneven(x):
        return step(lax.with_sharding_constraint(x[:3], NamedSharding(mesh, P("a"))))

    check(uneven, place(mesh, P()), [each[:3] for each in expected], "2x16x16x32", True)


def test_host_devices():
    finish(start(shard_on_host_devices))


def check_spatial_cut(function, x, expected):
    """Kernels must run, and the program must gather no more than it does without poolir."""
    with poolir.jax.disable():
        stock_program = jax.jit(function).lower(x).compile().as_text()
    executable = jax.jit(function).lower(x).compile()
    program = executable.as_text()
    assert "poolir_kernel" in program and "select-and-scatter" not in program, program
    assert len(GATHER.findall(program)) <= len(GATHER.findall(stock_program)), program
    check_values(executable(x), expected)
    return program


def shard_spatial_axes(partitioner):
    jax.config.update("jax_use_shardy_partitioner", partitioner == "shardy")
    expected, mesh = stock(step), make_mesh()
    poolir.jax.enable()
    for spec in (P("a", "b"), P(None, None, "a"), P(None, "b", "a"), P(None, ("b", "a"))):
        program = check_spatial_cut(step, place(mesh, spec), expected)
        assert not GATHER.search(program), program
    report = poolir.jax.report()
    assert len(report) == 4
    assert all("[4x16x16x32]" in entry.problem and entry.seconds > 0 for entry in report), report

    # Windows that end where the shards do need nothing from a neighbour.
    tiles = functools.partial(step, window=((1, 2, 2, 1), (1, 2, 2, 1), "VALID"), kinds=["max"])
    check(tiles, place(mesh, P(None, "a")), stock(tiles), "4x8x16x32")


@pytest.mark.parametrize("partitioner", ["shardy", "gspmd"])
def test_a_sharded_spatial_axis_is_not_gathered(partitioner):
    finish(start(shard_spatial_axes, partitioner))


def shard_random_windows(seed):
    """Uneven shards, gaps between windows, and windows and pads that are longer than a shard."""
    rng, mesh = random.Random(seed), make_mesh()
    for _ in range(8):
        kernel = (1, rng.randint(2, 7), rng.randint(1, 4), 1)
        strides = (1, rng.choice((1, 1, 2, 3, 5)), rng.randint(1, 4), 1)
        pads = tuple((rng.randrange(taps), rng.randrange(taps)) for taps in kernel)
        rows, columns = rng.randint(9, 16), rng.randint(9, 16)
        spec = rng.choice((P(None, ("a", "b")), P(None, "b", "a"), P("b", None, "a")))

        def function(x, window=(kernel, strides, pads), rows=rows, columns=columns, spec=spec):
            x = lax.with_sharding_constraint(x[:, :rows, :columns], NamedSharding(mesh, spec))
            return step(x, window)

        with poolir.jax.disable():
            whole = jax.jit(step, static_argnums=1)(X[:, :rows, :columns], (kernel, strides, pads))
        poolir.jax.enable()
        executable = jax.jit(function).lower(x := place(mesh, P())).compile()
        assert "poolir_kernel" in executable.as_text()
        check_values(executable(x), [np.asarray(each) for each in whole])


@pytest.mark.repeat(1, 20)
def test_random_windows_on_spatial_shards(rng):
    finish(start(shard_random_windows, rng.getrandbits(32)))


def shard_as_one_of_two(port, number):
    address = f"127.0.0.1:{port}"
    # JAX has no option for the address at which its collectives listen.
    native = jax._src.xla_bridge._jax
    native.make_gloo_tcp_collectives = functools.partial(
        native.make_gloo_tcp_collectives, hostname="127.0.0.1"
    )
    poolir.jax.enable()
    jax.distributed.initialize(
        address,
        num_processes=2,
        process_id=int(number),
        cluster_detection_method="deactivate",
        coordinator_bind_address=address,
    )
    assert (jax.local_device_count(), jax.device_count()) == (2, 4)
    check_batch_and_channels(expected := stock(step))
    check_spatial_cut(step, place(make_mesh(), P(None, "a")), expected)


def test_two_processes():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    finish(*(start(shard_as_one_of_two, port, number, devices=2) for number in range(2)))


def run_with_cache(folder):
    """Save an executable, and print how many of two programs come from JAX's compilation cache."""
    expected, events = stock(step), []
    poolir.jax.enable()
    saved = serialize_executable.serialize(jax.jit(step).lower(X).compile())
    Path(folder, "saved").write_bytes(pickle.dumps(saved))
    jax.clear_caches()

    arguments = [jax.device_put(X), place(make_mesh(), BATCH_AND_CHANNELS)]
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    compilation_cache.reset_cache()
    jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
    for x, shard_type in zip(arguments, ("4x16x16x32", "2x16x16x16"), strict=True):
        check(step, x, expected, shard_type)
    print(events.count("/jax/compilation_cache/cache_hits"))


def load_executable(folder):
    saved = pickle.loads(Path(folder, "saved").read_bytes())
    with pytest.raises(jax.errors.JaxRuntimeError, match="poolir_kernel"):
        serialize_executable.deserialize_and_load(*saved)
    poolir.jax.enable()
    found = serialize_executable.deserialize_and_load(*saved)(X)
    for ours, whole in zip(found, stock(step), strict=True):
        np.testing.assert_array_equal(ours, whole)
    assert [(entry.calls, entry.seconds > 0) for entry in poolir.jax.report()] == [(0, True)] * 4


def test_compiled_programs_serve_another_process(tmp_path):
    assert finish(start(run_with_cache, tmp_path)) == ["0\n"]
    assert finish(start(run_with_cache, tmp_path)) == ["2\n"]
    finish(start(load_executable, tmp_path, devices=1))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
