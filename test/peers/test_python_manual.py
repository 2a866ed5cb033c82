"""The examples of docs/python.md run."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def test_examples(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL
    ):
        exec(example, names)
    assert names["y"].shape == (1, 56, 56, 64)
    assert names["model"][0].weight.grad.any()
