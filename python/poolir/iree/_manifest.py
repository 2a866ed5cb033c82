"""The manifest that pool-compile puts into an object of kernels. docs/hosts.md has its fields."""

import json
from typing import TypedDict

_START = b'{"poolir_manifest":1,'


class Operand(TypedDict):
    element: str
    shape: list[int] | None


class Kernel(TypedDict):
    name: str
    operands: list[Operand]
    results: int
    phases: list[int]
    scratch_bytes: list[int]
    calls: int
    declaration: str


class LeftPooling(TypedDict):
    op: str
    problem: str
    reason: str


class Manifest(TypedDict):
    freestanding: bool
    kernels: list[Kernel]
    left: list[LeftPooling]


def read_manifest(code: bytes) -> Manifest:
    """The manifest of the object `code`."""
    start = code.find(_START)
    if start < 0:
        raise ValueError(
            "expected an object from pool-compile --kernels=freestanding --host-module, "
            "found one without a manifest"
        )
    manifest: Manifest = json.loads(code[start : code.index(b"\0", start)])
    return manifest


def spell(operand: Operand) -> str:
    """The operand's type in MLIR."""
    if operand["shape"] is None:
        return operand["element"]
    sizes = "".join("?x" if size < 0 else f"{size}x" for size in operand["shape"])
    return f"tensor<{sizes}{operand['element']}>"
