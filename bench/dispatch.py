"""What an object for several CPUs adds to a call, beside an object for one.

A C loop calls a function that does nothing, so the difference of the two times is the dispatch.
"""

import platform
import subprocess
import tempfile
from pathlib import Path

_POOL_COMPILE = Path(__file__).resolve().parents[1] / "build" / "bin" / "pool-compile"
_TARGETS = {"x86_64": "x86-64,x86-64-v3,x86-64-v4", "aarch64": "aarch64,aarch64-sve"}
_TIMER = r"""
#include <stdio.h>
#include <time.h>
int one_f(void), several_f(void);
static double least_nanoseconds(int (*function)(void)) {
  enum { CALLS = 1000000 };
  double least = 1e9;
  for (int round = 0; round < 30; ++round) {
    struct timespec start, end;
    int status = 0;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int call = 0; call < CALLS; ++call)
      status |= function();
    clock_gettime(CLOCK_MONOTONIC, &end);
    double each = (1e9 * (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec)) / CALLS;
    if (status == 0 && each < least)
      least = each;
  }
  return least;
}
int main(void) {
  double one = least_nanoseconds(one_f), several = least_nanoseconds(several_f);
  printf("one CPU %.1f ns, several %.1f ns, dispatch %.1f ns\n", one, several, several - one);
}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str | Path, stdin: str = "") -> None:
            subprocess.run(command, input=stdin, text=True, cwd=folder, check=True)

        for name, target in (("one", "host"), ("several", _TARGETS[platform.machine()])):
            flags = (f"--target={target}", f"--prefix={name}_", f"-o={name}.o")
            run(_POOL_COMPILE, *flags, stdin="func.func @f() { return }")
        run("cc", "-O2", "one.o", "several.o", "-xc", "-", "-o", "timer", stdin=_TIMER)
        run("./timer")


if __name__ == "__main__":
    main()
