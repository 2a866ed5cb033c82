"""The window filters beside SciPy's own tests, pandas, bottleneck and a Dask cluster."""

import os
import re
import subprocess
import sys
from pathlib import Path

import bottleneck
import dask.array
import distributed
import numpy as np
import poolir
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal

HERE = Path(__file__).parent


def test_scipys_own_tests_pass(tmp_path):
    path = os.pathsep.join((str(HERE), *sys.path))
    command = ["-m", "pytest", "-q", "-p", "scipy_plugin", "-p", "no:cacheprovider", "--tb=short"]
    done = subprocess.run(
        [sys.executable, *command, "--pyargs", "scipy.ndimage.tests.test_filters"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 280


@pytest.mark.parametrize("seed", range(12))
def test_rolling_windows_with_gaps_match_bottleneck(seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(rng.integers(300, 900), rng.integers(1, 20)))
    table[rng.random(table.shape) < rng.random()] = np.nan
    taps = int(rng.integers(2, 300))
    least, window = int(rng.integers(1, taps)), (taps, 1, (taps - 1, 0))
    means = poolir.pool1d(table, "avg", *window, axes=0, nan="ignore", min_count=least)
    assert_allclose(means, bottleneck.move_mean(table, taps, least, axis=0), atol=1e-12)
    maxima = poolir.pool1d(table, "max", *window, axes=0, nan="ignore")
    assert_array_equal(maxima, bottleneck.move_max(table, taps, 1, axis=0))


def test_filters_run_on_a_cluster_of_processes():
    x = np.random.default_rng(0).random((300, 400), np.float32)
    chunks = dask.array.from_array(x, (128, 90))
    cluster = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=True, **cluster) as local, distributed.Client(local):
        for name in ("maximum_filter", "uniform_filter"):
            ours = getattr(poolir.ndimage, name)
            y = chunks.map_overlap(ours, depth=4, boundary="none", size=9).compute()
            assert_allclose(y, getattr(scipy.ndimage, name)(x, 9), 1e-5)


def test_the_manuals_examples_run():
    names, text = {}, (HERE.parents[1] / "docs" / "filters.md").read_text()
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    assert names["peaks"].shape == (2000, 2000)
