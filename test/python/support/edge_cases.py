"""Reads edge_cases.json: small inputs on which other projects went wrong, with the right values."""

import json
from pathlib import Path

import numpy as np
import pytest


def cases_with(key):
    cases = json.loads(Path(__file__).with_suffix(".json").read_text())
    return [pytest.param(case, id=case["name"]) for case in cases if key in case]


def array_of(case, key):
    values = np.array([float(value) for value in case[key]["data"]])
    dtype = np.int64 if key == "indices" else case["dtype"]
    return values.astype(dtype).reshape(case[key]["shape"])
