"""JAX's windowed reductions and their derivatives, on poolir's kernels."""

from poolir.jax._report import report
from poolir.jax._switch import disable, enable

__all__ = ["disable", "enable", "report"]
