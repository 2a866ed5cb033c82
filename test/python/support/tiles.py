"""Cases that upstream's driver has tiled."""

import numpy as np
from rewritten import rewritten, transform

HANDLE = "!transform.any_op"


def handles(count):
    return ", ".join([HANDLE] * count)


def tiled(case, sizes):
    count = 1 + np.count_nonzero(sizes)
    steps = f"""%parts:{count} = transform.structured.tile_using_for
      %tileable tile_sizes {sizes} : ({HANDLE}) -> ({handles(count)})"""
    return rewritten(case, lambda text: transform(text, steps))


def tiled_everywhere(rng, case):
    return tiled(case, [rng.choice((2, 3, 4)) for _ in case.outputs[0].sizes])
