"""ONNX's pooling operators: a backend that runs them, and an importer to the pool dialect."""

from poolir.onnx._backend import Backend
from poolir.onnx._importer import import_model

__all__ = ["Backend", "import_model"]
