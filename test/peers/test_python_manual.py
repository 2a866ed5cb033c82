"""The examples of docs/python.md and docs/onnx.md run."""

import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize(("page", "shape"), [("python", (1, 56, 56, 64)), ("onnx", (2, 8))])
def test_examples(page, shape, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    names, text = {}, Path(f"docs/{page}.md").read_text()
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    assert names["y"].shape == shape
