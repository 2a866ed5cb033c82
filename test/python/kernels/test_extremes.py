"""Whatever verifies compiles promptly, however extreme; anything else gets a diagnostic."""

import subprocess

import poolir
import pytest
from commands import BIN
from plans import STRATEGIES

HUGE = (1000, 65_537, 2**24)
TARGETS = ("x86-64", "x86-64-v3", "x86-64-v4", "aarch64", "aarch64-sve")
CHOICES = ("auto", "auto", "auto", "scalar", *STRATEGIES)
MAX_ASSEMBLY_BYTES = 8 << 20


def number(rng, least=1):
    return rng.choice(HUGE) if rng.random() < 0.12 else rng.choice((least, least, 2, 3, 5, 31, 33))


def memref(rng, layout, outer, spatial, element, dynamic):
    batch, channels, block = outer
    shape = {
        "channels_last": [batch, *spatial, channels],
        "channels_first": [batch, channels, *spatial],
        "blocked": [batch, channels, *spatial, block],
    }[layout]
    sizes = "x".join("?" if rng.random() < dynamic else str(size) for size in shape)
    strides = ", ".join("?" * len(shape))
    strided = f", strided<[{strides}], offset: ?>" if rng.random() < 0.1 else ""
    return f"memref<{sizes}x{element}{strided}>"


def extreme_function(rng):
    rank, kind = rng.choice((2, 2, 3)), rng.choice(("max", "min", "avg", "lp"))
    is_gradient, is_adaptive = rng.random() < 0.3, rng.random() < 0.15
    element = rng.choice(("f32", "f64", "f16", "bf16", *("i8", "i16", "i32") * (not is_gradient)))
    layout = rng.choice(("channels_last", "channels_first", "blocked"))
    windows = [[number(rng, least) for least in (1, 1, 1, 0, 0)] for _ in range(rank)]
    inputs, outputs = [], []
    for kernel, stride, dilation, begin, end in windows:
        slack = begin + end - (kernel - 1) * dilation - 1
        inputs.append(max(number(rng) - slack * rng.randint(0, 1), 1, -slack))
        outputs.append(number(rng) if is_adaptive else (inputs[-1] + slack) // stride + 1)
    names = ("kernel", "strides", "dilations", "pad_begin", "pad_end")
    clauses = [f"{name} = {list(row)}" for name, *row in zip(names, *windows, strict=True)]

    outer, dynamic = [number(rng, rng.choice((0, 1, 1, 1))) for _ in range(3)], rng.choice((0, 0.5))
    x, y, i = (
        f"%{name}: {memref(rng, layout, outer, spatial, type_, dynamic)}"
        for name, spatial, type_ in (
            ("x", inputs, element),
            ("y", outputs, element),
            ("i", outputs, "i64"),
        )
    )
    with_indices = kind in ("max", "min") and rng.random() < 0.4
    if is_gradient:
        saved = f"indices({i})" if with_indices else f"input({x.replace('%x', '%s')})"
        operands = f"ins({y}) {saved} outs({x})"
    else:
        operands = f"ins({x}) outs({f'%y, %i: {y[4:]}, {i[4:]}' if with_indices else y})"
    name = f"pool.{'adaptive_' * is_adaptive}pool{rank}d{'_grad' * is_gradient}"
    op = f"{name} {kind} {layout} {' '.join(clauses) * (not is_adaptive)} {operands}"
    return f"func.func @f({x}, {y}, {i}, {x.replace('%x', '%s')}) {{\n  {op}\n  return\n}}\n"


@pytest.mark.repeat(40, 1000)
def test_extreme_problem_compiles_or_is_refused(rng):
    text = extreme_function(rng)
    flags = [f"--target={rng.choice(TARGETS)}", f"--options=strategy={rng.choice(CHOICES)}"]
    print(*flags, text)
    done = subprocess.run(
        [BIN / "pool-compile", "--emit=asm", *flags],
        input=text,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    if done.returncode == 0:
        assert 0 < len(done.stdout) < MAX_ASSEMBLY_BYTES
    else:
        assert done.returncode == 1, done.stderr
        assert "op expected" in done.stderr


def resident_kilobytes():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmRSS"))


def test_dropped_kernels_give_their_memory_back(request):
    count = 2000 if request.config.getoption("full") else 150

    def compile_many(count):
        for size in range(2, count + 2):
            x, y = f"%x: memref<1x2x2x{size}xf32>", f"%y: memref<1x1x1x{size}xf32>"
            op = f"pool.adaptive_pool2d max channels_last ins({x}) outs({y})"
            poolir.compile(f"func.func @f({x}, {y}) {{ {op} return }}")
        return resident_kilobytes()

    warm = compile_many(50)
    # A kernel that stayed would hold three pages of code and data, and its JIT far more.
    assert compile_many(count) - warm < 1024 + 4 * count
