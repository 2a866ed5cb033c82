"""Reads and writes the planner's tables: lib/Schedule/Units.def and Weights.def."""

import re
from collections.abc import Mapping
from pathlib import Path

from bench.calibrate.store import FAMILIES

_FOLDER = Path(__file__).resolve().parents[2] / "lib" / "Schedule"
_TABLE = _FOLDER / "Weights.def"
_HEAD = """\
//===- Weights.def - The picoseconds that each unit takes -------*- C++ -*-===//
//
// `./dev bench --mode calibrate` writes this file. Its columns are:
//
{origins}
//
//===----------------------------------------------------------------------===//

// clang-format off
"""


def resources() -> dict[str, str]:
    """Each unit, with the part of a core that it keeps busy."""
    text = (_FOLDER / "Units.def").read_text()
    return dict(re.findall(r"^POOLIR_UNIT\((\w+), (\w+)\)", text, re.MULTILINE))


def read(family: str) -> dict[str, int]:
    rows = re.findall(r"^POOLIR_WEIGHT\((\w+),([^)]*)\)", _TABLE.read_text(), re.MULTILINE)
    return {unit: int(row.split(",")[list(FAMILIES).index(family)]) for unit, row in rows}


def write(family: str, picoseconds: Mapping[str, int], origin: str) -> None:
    """Replace one column. `origin` tells the reader where it came from."""
    origins = dict(re.findall(r"^//   (\w+) +(.*)", _TABLE.read_text(), re.MULTILINE))
    origins[family] = origin
    columns = [picoseconds if each == family else read(each) for each in FAMILIES]
    lines = [
        f"POOLIR_WEIGHT({unit + ',':19}{','.join(f'{each.get(unit, 0):6}' for each in columns)})\n"
        for unit in resources()
    ]
    listing = "\n".join(f"//   {each:7} {origins.get(each, 'not fitted')}" for each in FAMILIES)
    _TABLE.write_text(_HEAD.format(origins=listing) + "".join(lines))
