"""The sweeps that take one family of cases through every strategy, target and lowering."""

from plans import STRATEGIES, with_random_plan
from programs import SanitizedProgram
from rewritten import optimized, rewritten
from sweeps import NEON, SVE, Sweep


def sweeps_of(name, generate, quick, strategies=STRATEGIES):
    """Each sweep has `quick` cases in a short run."""

    def sweep(suffix, cases=generate, *arguments, **keywords):
        return Sweep(f"{name}-{suffix}", cases, quick, 25 * quick, *arguments, **keywords)

    def as_linalg(rng):
        return rewritten(generate(rng), lambda text: optimized(text, "--convert-pool-to-linalg"))

    return [
        sweep("host"),
        *(sweep(each, options=f"strategy={each}") for each in ("scalar", *strategies)),
        sweep("split", options="task-bytes=1 scratch-bytes=256", thread_counts=(1, 2)),
        sweep("plans", with_random_plan(generate, always=["column_tile"])),
        sweep("asan", with_random_plan(generate), program=SanitizedProgram),
        sweep("sse2", generate, "x86-64"),
        sweep("neon", generate, "aarch64", qemu_cpus=NEON),
        sweep("sve", generate, "aarch64-sve", qemu_cpus=SVE),
        sweep("linalg", as_linalg),
    ]
