"""Compile a network with IREE, and its pooling with poolir. docs/hosts.md has the steps."""

from poolir.iree._compile import compile_str, report

__all__ = ["compile_str", "report"]
