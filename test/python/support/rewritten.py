"""A case whose function goes through pool-opt before it is compiled."""

import dataclasses

from commands import BIN, run
from gradient_cases import gradient_case
from random_cases import any_forward_case


def any_case(rng):
    return rng.choice((any_forward_case, any_forward_case, gradient_case))(rng)


def optimized(text, *flags):
    """The function `text` after pool-opt, with nothing around it."""
    module = run(BIN / "pool-opt", *flags, "--mlir-print-local-scope", stdin=text)
    return module.strip().removeprefix("module {").removesuffix("}")


def transform(text, steps):
    """The module after transform ops, in which %tileable names every op that can be tiled."""
    module = f"""module attributes {{transform.with_named_sequence}} {{
{text}
transform.named_sequence private @__transform_main(%root: !transform.any_op) {{
  %tileable = transform.structured.match interface{{TilingInterface}} in %root
    : (!transform.any_op) -> !transform.any_op
  {steps}
  transform.yield
}}
}}"""
    return run(BIN / "pool-opt", "--transform-interpreter", "--symbol-dce", stdin=module)


def rewritten(case, rewrite):
    """`case`, with `rewrite` applied to the text of its function."""

    class Rewritten(type(case)):
        def function(self, name):
            return rewrite(super().function(name))

    return Rewritten(*(getattr(case, field.name) for field in dataclasses.fields(case)))
