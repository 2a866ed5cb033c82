"""The benchmark's modes: who runs in each, and which figures compare them."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import ml_dtypes
import numpy as np

from bench.measure import Contender, Row
from bench.problem import Task


@dataclasses.dataclass(frozen=True)
class Figure:
    """A number per layer, which is also summarised per layout."""

    label: str
    of: Callable[[Row], float | None]
    higher_is_better: bool = False


def speed_up(label: str, subject: str, rivals: Sequence[str]) -> Figure:
    return Figure(label, functools.partial(Row.ratio, numerators=rivals, denominator=subject), True)


def _cost(subject: str, baseline: str) -> Figure:
    return Figure(f"{subject}/{baseline}", lambda row: row.ratio([subject], baseline))


@dataclasses.dataclass(frozen=True)
class Mode:
    description: str
    subjects: Sequence[Contender]
    """Those compared with the peers."""
    baselines: Sequence[Contender] = ()
    own_figures: Sequence[Figure] = ()
    peers: Sequence[str] = ()
    task: Task = "forward"
    dtype: type = np.float32
    layouts: Sequence[str] = ("channels_last", "channels_first")

    def contenders(self) -> list[Contender]:
        rivals = (Contender(name, f"peers.{name}", is_rival=True) for name in self.peers)
        return [*self.subjects, *rivals, *self.baselines]

    def figures(self) -> list[Figure]:
        names = [subject.name for subject in self.subjects if self.peers]
        labels = [f"{name} speed-up" for name in names] if len(names) > 1 else ["speed-up"]
        against_peers = map(functools.partial(speed_up, rivals=self.peers), labels, names)
        return [*against_peers, *self.own_figures]


_POOLIR = Contender("poolir", "compiled")
_FLOOR = Contender("floor", "floor", is_rival=True)
_TRAINING_PEERS = ("onednn", "pytorch")


def _variant(base: Contender, name: str, **changes: object) -> Contender:
    return dataclasses.replace(base, name=name, changes=changes)


def _milliseconds(row: Row) -> float | None:
    seconds = row.seconds("compile")
    return seconds and seconds * 1e3


_beside_floor = functools.partial(
    Mode, subjects=[_POOLIR], baselines=[_FLOOR], own_figures=[_cost("poolir", "floor")]
)

MODES = {
    "forward": _beside_floor(
        "f32 forward", peers=("onednn", "onnxruntime", "pytorch", "ncnn", "xnnpack", "mlir")
    ),
    "blocked": _beside_floor(
        "f32 forward in the peers' blocked layout",
        peers=("onednn", "onnxruntime", "ncnn", "mnn"),
        layouts=("blocked",),
    ),
    "uint8": _beside_floor(
        "uint8 forward", peers=("onednn", "onnxruntime", "pytorch", "xnnpack"), dtype=np.uint8
    ),
    "indices": _beside_floor("f32 max with indices", peers=_TRAINING_PEERS, task="indices"),
    "backward": _beside_floor(
        "f32 backward, compiled and by libpoolrt",
        subjects=[_POOLIR, Contender("poolrt", "runtime")],
        peers=_TRAINING_PEERS,
        task="backward",
    ),
    "dynamic": Mode(
        "dynamic batch and spatial sizes beside static ones",
        [Contender("dynamic", "compiled", arguments={"dynamic": True})],
        [_variant(_POOLIR, "static")],
        [_cost("dynamic", "static")],
    ),
    "half": Mode(
        "f16 and bf16 forward beside f32",
        [
            _variant(_POOLIR, "f16", dtype=np.dtype(np.float16)),
            _variant(_POOLIR, "bf16", dtype=np.dtype(ml_dtypes.bfloat16)),
        ],
        [_variant(_POOLIR, "f32")],
        [_cost("f16", "f32"), _cost("bf16", "f32")],
    ),
    "threads": Mode(
        "the gain of --threads over one thread, beside the floor's",
        [_POOLIR],
        [_variant(_POOLIR, "poolir@1", threads=1), _FLOOR, _variant(_FLOOR, "floor@1", threads=1)],
        [speed_up("gain", "poolir", ["poolir@1"]), speed_up("floor's gain", "floor", ["floor@1"])],
    ),
    "torch": Mode(
        "forward plus backward through poolir.torch beside stock PyTorch",
        [Contender("poolir.torch", "autograd", arguments={"replaced": True})],
        [Contender("stock", "autograd", arguments={"replaced": False})],
        [speed_up("speed-up", "poolir.torch", ["stock"])],
        task="autograd",
    ),
    "compile": Mode(
        "the time from IR text to a callable",
        [Contender("compile", "compiled", "prepare_compilation")],
        own_figures=[Figure("milliseconds", _milliseconds)],
    ),
}
