"""The package never takes the process down."""

import os
import subprocess
import sys

import pytest
from machines import not_emulated

DAEMON = """
import itertools, threading, time, numpy as np, poolir
x = np.ones((2, 16, 300, 300), np.float32)
started = threading.Event()
def loop():
    for turn in itertools.count():
        poolir.pool2d(x, "max", {kernel})
        started.set()
threading.Thread(target=loop, daemon=True).start()
started.wait()
time.sleep(0.02)
"""
NO_MEMORY = """
import resource, numpy as np, poolir
poolir.set_num_threads(1)
x = np.ones((1, 16, 1024, 1024), np.float32)
dx = np.empty_like(x)
poolir.pool2d_grad(x, x, "lp", 3, 1, 1, out=dx)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (2 << 20),) * 2)
try:
    poolir.pool2d_grad(x, x, "lp", 3, 1, 1, out=dx)
except MemoryError:
    print("MemoryError")
"""
FORK = """
import os, signal, threading, time
from poolir._report import Log
log, inside = Log(), threading.Event()
class Slow(str):
    def __hash__(self):
        inside.set()
        time.sleep(0.1)
        return 0
threading.Thread(target=log.record, args=(Slow("op"), "problem", "poolir")).start()
inside.wait()
if os.fork() == 0:
    signal.alarm(20)
    os._exit(len(log.report()))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def outcome(program):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("kernel", ["2", "2 + turn"], ids=["pooling", "compiling"])
def test_exit_while_a_daemon_thread_is_busy(kernel):
    assert outcome(DAEMON.format(kernel=kernel)) == (0, "", "")


def test_a_fork_waits_for_the_log_of_a_report():
    assert outcome(FORK)[:2] == (0, "1\n")


@not_emulated("qemu ignores limits on memory")
def test_a_failed_allocation_raises():
    assert outcome(NO_MEMORY) == (0, "MemoryError\n", "")
