"""The benchmark's modes: who runs in each, and which figures compare them."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import ml_dtypes
import numpy as np

from bench.chains.catalogue import CHAINS
from bench.chains.problem import ChainProblem
from bench.layers import Layer
from bench.measure import Contender, Row
from bench.problem import Problem, Task

_FOLDER = Path(__file__).parent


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
    suite: Path | Sequence[Layer] = _FOLDER / "layers.csv"
    """The default file of layers, or else the only layers that the mode can run."""
    pose: Callable[[Problem], Problem] = lambda problem: problem
    """Makes the mode's problem from that of the pooling."""
    peer_package: str = "peers"

    def contenders(self) -> list[Contender]:
        rivals = (Contender(n, f"{self.peer_package}.{n}", is_rival=True) for n in self.peers)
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
    return dataclasses.replace(
        base, name=name, vary=functools.partial(dataclasses.replace, **changes)
    )


def _with_five_taps(problem: Problem) -> Problem:
    return dataclasses.replace(problem, layer=problem.layer.narrowed(5))


def _unfused(problem: Problem) -> Problem:
    return dataclasses.replace(problem, options=f"{problem.options} fuse=off")


def _chain_cost(group: str, *baselines: str) -> Figure:
    """For the chains of one group: poolir's time over the sum of the baselines'."""

    def of(row: Row) -> float | None:
        if CHAINS[row.layer].group != group:
            return None
        return 1 / sum(row.ratio([baseline], "poolir") for baseline in baselines)

    return Figure(f"poolir/{'+'.join(baselines)}", of)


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
    "indices": Mode(
        "f32 max with indices",
        [_POOLIR],
        [_variant(_POOLIR, "without", task="forward"), _FLOOR],
        [_cost("poolir", "without"), _cost("poolir", "floor")],
        _TRAINING_PEERS,
        "indices",
    ),
    "backward": _beside_floor(
        "f32 backward, compiled and by libpoolrt",
        subjects=[_POOLIR, Contender("poolrt", "runtime")],
        own_figures=[_cost("poolir", "floor"), _cost("poolrt", "floor")],
        peers=_TRAINING_PEERS,
        task="backward",
    ),
    "wide": Mode(
        "wide windows at stride 1, beside windows of 5 taps a side",
        [_POOLIR],
        [Contender("five", "compiled", vary=_with_five_taps)],
        [_cost("poolir", "five")],
        ("scipy", "bottleneck", "opencv"),
        layouts=("channels_first",),
        suite=_FOLDER / "wide.csv",
    ),
    "chains": Mode(
        "f32 pooling with the elementwise ops around it",
        [Contender("poolir", "chains.linalg")],
        [
            Contender("fuse=off", "chains.linalg", vary=_unfused),
            Contender("pool", "compiled", vary=ChainProblem.pool_alone),
            Contender("reads", "floor", "prepare_reads"),
            Contender("silu", "chains.onednn", "prepare_silu"),
        ],
        [
            speed_up("gain", "poolir", ["fuse=off"]),
            _chain_cost("cheap", "pool"),
            _chain_cost("streams", "pool", "reads"),
            _chain_cost("silu", "silu"),
        ],
        ("onednn", "xla", "inductor", "iree"),
        suite=[chain.layer for chain in CHAINS.values()],
        pose=ChainProblem.around,
        peer_package="chains",
    ),
    "dynamic": Mode(
        "dynamic batch and spatial sizes beside static ones",
        [_variant(_POOLIR, "dynamic", dynamic=True)],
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
