"""The benchmark's reader of layer files, its cliff finder and its chains."""

import dataclasses
import importlib
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from machines import not_emulated

ROOT = Path(__file__).parents[3]
SUITE = (ROOT / "bench" / "layers.csv").read_text()


@pytest.fixture(autouse=True)
def checkout_on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def load(name):
    return importlib.import_module(f"bench.{name}")


def bench(*words):
    command = [sys.executable, "-m", "bench", *words]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True)


@pytest.fixture
def read(tmp_path):
    def read_text(text, **how):
        (tmp_path / "suite.csv").write_text(text, **how)
        return load("layers").read_suite(tmp_path / "suite.csv")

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


def test_the_second_suite_has_other_layers(read):
    more = read((ROOT / "bench" / "more_layers.csv").read_text())
    shapes = {dataclasses.replace(layer, name="") for layer in more}
    assert len(shapes) >= 24
    assert not shapes & {dataclasses.replace(layer, name="") for layer in read(SUITE)}


@not_emulated("the benchmark loads code that the system's compiler builds")
def test_the_cliff_finder_ranks_checked_problems_with_their_plans():
    printed = bench("--cliffs", "4", "--seed", "3", "--limit", "5")
    rows = re.findall(r"^ +(\d) +([\d.]+) .*strategy=", printed, re.MULTILINE)
    assert sorted(number for number, _ in rows) == list("0123")
    assert rows == sorted(rows, key=lambda row: -float(row[1]))


def test_the_cliff_finder_stops_a_call_at_its_limit(monkeypatch):
    endless = load("problem").Call(lambda: all(itertools.repeat(True)))
    monkeypatch.setattr(load("compiled"), "prepare", lambda problem: [endless])
    problem = load("cliffs.problems").draw(seed=3, number=0, options="")
    assert load("cliffs.trial").attempt(problem, limit=0.05).timed_out


def test_the_check_finds_one_wrong_element():
    problem = load("cliffs.problems").draw(seed=3, number=0, options="")
    assert problem.find_fault(next(load("compiled").prepare(problem))) is None
    results = problem.results()
    next(iter(results.values())).flat[-1] += 3
    assert "is off by" in problem.compare(results)


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
def test_each_chain_in_mlir_agrees_with_numpy(layout):
    for chain in load("chains.catalogue").CHAINS.values():
        pool = load("problem").Problem(dataclasses.replace(chain.layer, channels=3), layout)
        problem = load("chains.problem").ChainProblem.around(pool)
        assert problem.find_fault(next(load("chains.linalg").prepare(problem))) is None
