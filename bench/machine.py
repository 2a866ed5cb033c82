"""The CPU that the benchmark runs on, and holding everyone to the target that poolir has."""

import os
import platform
import re
from pathlib import Path

import numpy as np

TARGETS = ("host", "x86-64-v3")
_LANES = {"x86-64": 4, "x86-64-v3": 8, "x86-64-v4": 16, "aarch64": 4}

# ONNX Runtime, ncnn, MNN and XNNPACK have no such switch, and keep their widest vectors.
_AVX2_SWITCHES = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}

target = "host"
"""What poolir, the floor and the peers that are compilers compile for."""


def hold_to(name: str) -> None:
    """Choose one of TARGETS. The peers read their switches as they load, so this comes first."""
    global target
    target = name
    if name != "host":
        os.environ.update(_AVX2_SWITCHES)


def describe() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    name = found[1] if found else platform.machine()
    return name if target == "host" else f"{name} held to {target}"


def native_block() -> int:
    """The channel block that the peers' f32 kernels use on this CPU, if they are not held back."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    return 16 if features["AVX512F"] else 8 if features["AVX"] else 4


def block() -> int:
    """The f32 lanes of the target's vectors."""
    return native_block() if target == "host" else _LANES[target]
