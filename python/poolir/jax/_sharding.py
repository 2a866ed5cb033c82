"""The custom call for programs on several devices, which becomes a kernel call on each shard.

A shard's shape is only known once XLA partitions the program, so until then the call holds the
pooling of the whole array. jax.experimental.custom_partitioning works alike, but writes an
address into the program, with which no other process finds it in JAX's compilation cache.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from poolir.jax._calls import emit_kernel_call, tensor_types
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

_TARGET = "poolir_sharded"


def is_partitioned(axis_context: object) -> bool:
    """Whether XLA may yet split the arrays that are being lowered among devices."""
    if isinstance(axis_context, SPMDAxisContext):  # Inside shard_map.
        sizes = axis_context.mesh.shape
        return any(sizes[name] > 1 for name in sizes if name not in axis_context.manual_axes)
    return isinstance(axis_context, ShardingContext) and axis_context.num_devices > 1


def _sharding_rule(pooling: Pooling) -> ir.Attribute:
    """Tell Shardy that batch and channel axes correspond, and that spatial ones do not.

    It names each independent size by a letter from i on, and then z_1, z_2 and so on.
    """
    sizes: dict[str, int] = {}
    names: dict[tuple[int, str], str] = {}

    def factor(number: int, role: str) -> str:
        key = (number, role if pooling.axes[number].is_spatial else "both")
        if key not in names:
            past_z = len(names) - (ord("z") - ord("i"))
            names[key] = f"z_{past_z}" if past_z > 0 else chr(ord("z") + past_z)
            sizes[names[key]] = pooling.shape(role)[number]
        return names[key]

    *operands, result = (
        f"[{', '.join(factor(number, role) for number in range(len(pooling.axes)))}]"
        for role in pooling.roles
    )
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
    """One sharding for the operands and the result: their finest, with windows kept whole."""
    usable = [_without_spatial_cuts(each, pooling) for each in shardings if each is not None]
    return max(usable, key=lambda each: math.prod(_cuts(each, pooling)), default=None)


def _partition(
    shapes: Any, shardings: list[HloSharding], shape: Any, wanted: HloSharding, text: bytes
) -> tuple[bytes, list[HloSharding], HloSharding]:
    """Return the program of one shard, and the shardings of its operands and result."""
    whole = Pooling.from_text(text)
    sharding = _choose_sharding([wanted, *shardings], whole)
    # Where a cut is uneven, XLA pads the last shards, and ignores what is computed there.
    axes = zip(whole.axes, _cuts(sharding, whole), strict=True)
    shard = replace(whole, axes=tuple(a._replace(size=-(-a.size // cut)) for a, cut in axes))
    with make_ir_context(), ir.Location.unknown():
        module = ir.Module.create()
        *operands, result = tensor_types(shard)
        main = func.FuncOp("main", (operands, [result]), ip=ir.InsertionPoint(module.body))
        with ir.InsertionPoint(main.add_entry_block()):
            func.ReturnOp([emit_kernel_call(shard, list(main.arguments))])
        return module_to_bytecode(module), [sharding] * len(shardings), sharding


def register_partitioner() -> None:
    """The first and last callback stand in for the sharding rule where Shardy is turned off."""
    register_custom_call_partitioner(
        _TARGET,
        lambda sharding, shape, text: sharding,
        _partition,
        lambda shapes, shardings, shape, text: _choose_sharding(shardings, Pooling.from_text(text)),
    )
