"""The releases of PyTorch that poolir knows. Importing this refuses an older one."""

import re

import torch

OLDEST, NEWEST_TESTED = (2, 10), (2, 13)

_found = tuple(map(int, re.findall(r"\d+", torch.__version__)[:2]))
if _found < OLDEST:
    raise ImportError(
        f"poolir.torch needs PyTorch {OLDEST[0]}.{OLDEST[1]} or later, found {torch.__version__}"
    )

IS_TESTED = _found <= NEWEST_TESTED
