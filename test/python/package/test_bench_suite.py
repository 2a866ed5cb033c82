"""The benchmark's reader of layer files."""

import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
SUITE = (ROOT / "bench" / "layers.csv").read_text()


@pytest.fixture
def read(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT)

    def read_text(text, **how):
        (tmp_path / "suite.csv").write_text(text, **how)
        return importlib.import_module("bench.layers").read_suite(tmp_path / "suite.csv")

    return read_text


def test_a_file_as_a_spreadsheet_saves_it(read):
    saved = SUITE.replace(",", ", ") + "," * 10 + "\n"
    assert read(saved, encoding="utf-8-sig", newline="\r\n") == read(SUITE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("divisor", "divisor,dilation", "found .*'dilation'"),
        (",", ";", "found .*name;kind"),
        ("112x112", "112*112", r"csv:2: expected integers in 'input', found '112\*112'"),
    ],
)
def test_a_wrong_file_names_the_cause(read, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        read(SUITE.replace(old, new))
