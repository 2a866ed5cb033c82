"""nest.py FOLDER writes modules that nest deeply, each in another way."""

import sys
from pathlib import Path

DEEP = 30_000


def holding(attribute):
    return f"module attributes {{host.value = {attribute}}} {{}}\n"


def modules(depth):
    return "module {" * depth + "}" * depth


ALIASES = "".join(f"#a{level + 1} =\n [#a{level}]\n" for level in range(DEEP))
LONG = "".join(
    f"#s{number} = affine_set<(d0) : (d0 - {number} <= 0, d0 >= 0)> // {{[(<\n"
    for number in range(2000)
)
SOURCES = {
    "regions": modules(DEEP),
    "just-over": modules(1010),
    "just-under": modules(990),
    "arrays": holding("[" * DEEP + "]" * DEEP),
    "types": holding("tuple<() -> " * DEEP + "i8" + ">" * DEEP),
    "signs": holding(f"affine_map<(d0) -> ({'- ' * DEEP}d0)>"),
    "terms": holding(f"affine_map<(d0) -> (d0{' mod 7' * DEEP})>"),
    "aliases": "#a0 = 0\n" + ALIASES + holding(f"#a{DEEP}"),
    "long": LONG + holding(f'["\\"{"{" * DEEP}", "", {"-1, " * DEEP}#s0]'),
}
for name, text in SOURCES.items():
    Path(sys.argv[1], f"{name}.mlir").write_text(text)
