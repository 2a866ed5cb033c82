"""The custom call for programs on several devices, which becomes a kernel call on each shard.

A shard's shape is only known once XLA partitions the program, so until then the call holds the
pooling of the whole array. jax.experimental.custom_partitioning works alike, but writes an
address into the program, with which no other process finds it in JAX's compilation cache.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from poolir.jax._calls import tensor_types
from poolir.jax._internals import (
    HloSharding,
    OpSharding,
    ShardingContext,
    SPMDAxisContext,
    custom_call,
    func,
    ir,
    make_ir_context,
    module_to_bytecode,
    register_custom_call_partitioner,
)
from poolir.jax._pooling import Pooling
from poolir.jax._shards import emit_shard, shard_size

_TARGET = "poolir_sharded"


def is_partitioned(axis_context: object) -> bool:
    """Whether XLA may yet split the arrays that are being lowered among devices."""
    if isinstance(axis_context, SPMDAxisContext):  # Inside shard_map.
        sizes = axis_context.mesh.shape
        return any(sizes[name] > 1 for name in sizes if name not in axis_context.manual_axes)
    return isinstance(axis_context, ShardingContext) and axis_context.num_devices > 1


def knows_neighbours(axis_context: object) -> bool:
    """Within shard_map the partitioner renumbers the devices, and does not tell a callback how."""
    return not (isinstance(axis_context, SPMDAxisContext) and axis_context.manual_axes)


def _sharding_rule(pooling: Pooling) -> ir.Attribute:
    """Tell Shardy that each axis corresponds in all operands and the result.

    It names each axis by a letter from i on, and then z_1, z_2 and so on.
    """
    names = [*"ijklmnopqrstuvwxyz", *(f"z_{n + 1}" for n in range(len(pooling.axes)))]
    sizes = dict(zip(names, pooling.shape("x"), strict=False))
    *operands, result = [f"[{', '.join(sizes)}]"] * len(pooling.roles)
    table = ", ".join(f"{name}={size}" for name, size in sizes.items())
    return ir.Attribute.parse(
        f"#sdy.op_sharding_rule<({', '.join(operands)})->({result}) {{{table}}}, custom>"
    )


def emit_sharded_call(pooling: Pooling, operands: Sequence[ir.Value]) -> ir.Value:
    return custom_call(
        _TARGET,
        result_types=tensor_types(pooling)[-1:],
        operands=operands,
        backend_config=pooling.to_text(),
        extra_attributes={"sdy.sharding_rule": _sharding_rule(pooling)},
    ).result


def _without_spatial_cuts(sharding: HloSharding, pooling: Pooling) -> HloSharding:
    """The same sharding, where devices that would share a spatial axis each hold all of it."""
    cuts = sharding.tile_assignment_dimensions() if sharding.is_tiled() else []
    spatial = [n for n, axis in enumerate(pooling.axes) if axis.is_spatial and cuts and cuts[n] > 1]
    if not spatial:
        return sharding
    # The grid of devices has the array's axes, then one for each group: manual or replicated.
    groups = list(sharding.subgroup_types())
    if not sharding.replicate_on_last_tile_dim() and OpSharding.Type.REPLICATED not in groups:
        cuts = [*cuts, 1]
    if OpSharding.Type.REPLICATED not in groups:
        groups.append(OpSharding.Type.REPLICATED)
    replicas = len(pooling.axes) + groups.index(OpSharding.Type.REPLICATED)
    order = [n for n in range(len(cuts)) if n not in spatial]
    order[order.index(replicas) : order.index(replicas)] = spatial
    kept = [1 if n in spatial else cut for n, cut in enumerate(cuts)]
    kept[replicas] *= math.prod(cuts[n] for n in spatial)
    devices = np.reshape(sharding.tile_assignment_devices(), cuts).transpose(order)
    return HloSharding.subgroup_with_device_ordering(devices.reshape(kept), groups)


def _cuts(sharding: HloSharding, pooling: Pooling) -> list[int]:
    """Into how many parts each axis is cut."""
    rank = len(pooling.axes)
    return sharding.tile_assignment_dimensions()[:rank] if sharding.is_tiled() else [1] * rank


def _choose_sharding(shardings: Sequence[HloSharding | None], pooling: Pooling) -> HloSharding:
    """One sharding for the operands and the result: their finest."""
    given = [each for each in shardings if each is not None]
    if not pooling.knows_neighbours:
        given = [_without_spatial_cuts(each, pooling) for each in given]
    return max(given, key=lambda each: math.prod(_cuts(each, pooling)), default=None)


def _partition(
    shapes: Any, shardings: list[HloSharding], shape: Any, wanted: HloSharding, text: bytes
) -> tuple[bytes, list[HloSharding], HloSharding]:
    """Return the program of one shard, and the shardings of its operands and result."""
    whole = Pooling.from_text(text)
    sharding = _choose_sharding([wanted, *shardings], whole)
    cuts = _cuts(sharding, whole)
    grid = np.zeros(cuts, np.int64)
    if sharding.is_tiled():
        grid = np.array(sharding.tile_assignment_devices(), np.int64).reshape(*cuts, -1)
    with make_ir_context(), ir.Location.unknown():
        module = ir.Module.create()
        *operands, result = (
            ir.RankedTensorType.get(list(map(shard_size, each.shape, cuts)), each.element_type)
            for each in tensor_types(whole)
        )
        main = func.FuncOp("main", (operands, [result]), ip=ir.InsertionPoint(module.body))
        with ir.InsertionPoint(main.add_entry_block()):
            func.ReturnOp([emit_shard(whole, grid, list(main.arguments))])
        return module_to_bytecode(module), [sharding] * len(shardings), sharding


def register_partitioner() -> None:
    """The first and last callback stand in for the sharding rule where Shardy is turned off."""
    register_custom_call_partitioner(
        _TARGET,
        lambda sharding, shape, text: sharding,
        _partition,
        lambda shapes, shardings, shape, text: _choose_sharding(shardings, Pooling.from_text(text)),
    )
