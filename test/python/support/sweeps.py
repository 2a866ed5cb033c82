"""A sweep is a numbered series of random cases, run under one target and set of options."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest
from machines import IS_ARM, IS_EMULATED
from programs import AArch64Program, Program
from seeding import repetitions, seeded

NEON = ("cortex-a57",)
SVE = tuple(f"max,sve-default-vector-length={size}" for size in (16, 32, 64, 256))
FP16 = ("neoverse-n1",)
CASES_PER_PROGRAM = 30


@dataclass(frozen=True)
class Sweep:
    name: str
    generate: Callable
    quick: int
    full: int
    target: str = "host"
    options: str = ""
    thread_counts: tuple = (1,)
    qemu_cpus: tuple = ()
    program: type | None = None
    """The kind of program that runs the cases on the host, in place of the JIT."""

    def options_for(self, number):
        """Every other case in the JIT also asserts the bounds that the lowering assumes."""
        is_checked = number % 2 and not (self.qemu_cpus or self.program)
        return f"{self.options} check-bounds=true".strip() if is_checked else self.options

    def numbers(self, config):
        return range(repetitions(config, self.quick, self.full))

    def case(self, config, number):
        return self.generate(seeded(config, f"{self.name} {number}"))


def numbered_cases(config, sweeps):
    return [
        pytest.param(sweep, number, id=f"{sweep.name}-{number}")
        for sweep in sweeps
        for number in sweep.numbers(config)
    ]


class Sweeper:
    """Runs and judges the cases of sweeps."""

    def __init__(self, config, native, folders):
        self.config, self.native, self.folders = config, native, folders
        self.batch, self.program = None, None

    def check(self, sweep, number):
        if IS_ARM and sweep.target.startswith("x86"):
            pytest.skip("this machine runs no x86 code")
        if IS_EMULATED and sweep.program:
            pytest.skip("the system's compiler builds for another architecture")
        case = sweep.case(self.config, number)
        print(self.describe(sweep, case, number))  # Shown by pytest if the test fails.
        if sweep.qemu_cpus:
            program = self.program_with(sweep, number)
            emulators = [("qemu-aarch64", "-cpu", cpu) for cpu in sweep.qemu_cpus]
            case.judge([program.run(number, *emulator) for emulator in emulators])
            return
        if sweep.program:
            case.judge([self.program_with(sweep, number).run(number)])
            return
        runs = self.native.run(case, sweep.target, sweep.options_for(number), sweep.thread_counts)
        case.judge(runs)
        assert len(runs) == 1, "the thread count changed the result"

    def describe(self, sweep, case, number):
        rerun = f"--full --seed={self.config.getoption('seed')}"
        lines = [
            f"// Rerun this test's id with {rerun}",
            f'// --target={sweep.target} --options="{sweep.options_for(number)}"',
            f"// The guard page is {case.guard_side} each buffer.",
            *(
                f"// %{operand.name}: ? = {operand.dynamic_values()}"
                for operand in case.operands
                if operand.dynamic_values()
            ),
        ]
        return "\n".join([*lines, case.function("f")])

    def program_with(self, sweep, number):
        """The program for the batch of cases around `number`."""
        first = number - number % CASES_PER_PROGRAM
        if self.batch != (sweep, first):
            self.batch = (sweep, first)
            numbers = sweep.numbers(self.config)[first : first + CASES_PER_PROGRAM]
            try:
                self.program = self.link(sweep, numbers)
            except AssertionError as error:
                self.program = error
        if isinstance(self.program, Program):
            return self.program
        self.link(sweep, [number])  # Raises if this is the case at fault.
        raise AssertionError(f"this case builds alone, but its batch does not: {self.program}")

    def link(self, sweep, numbers):
        cases = {number: sweep.case(self.config, number) for number in numbers}
        program = sweep.program or AArch64Program
        return program(self.folders.mktemp(sweep.name), cases, sweep.target, sweep.options)
