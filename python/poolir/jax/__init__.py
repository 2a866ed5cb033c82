"""JAX's windowed reductions and their derivatives, on poolir's kernels."""

from poolir.jax._switch import disable, enable, report

__all__ = ["disable", "enable", "report"]
