"""Every arith and math op compiles and is right, in a pooling or alone, on every target."""

import random
import subprocess

import numpy as np
import poolir
import pytest
from commands import pool_compile, run
from rewritten import optimized
from scalar_ops import DTYPES, LENGTH, all_cases, registered_ops, stored

X86_TARGETS = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "host"]
ARM_TARGETS = ["aarch64", "aarch64-sve"]
ARRAY = f"tensor<1x1x1x{LENGTH}x{{}}>"
GATE, GATES = ARRAY.format("i8"), f"tensor<1x1x2x{LENGTH}xi8>"
OPEN_GATES = np.ones((1, 1, 2, LENGTH), np.int8)
MAX = f"max channels_last kernel = [1, 2] strides = [1, 1] ins(%gates : {GATES})"
DIVISIONS = ["divsi", "divui", "ceildivsi", "ceildivui", "floordivsi", "remsi", "remui"]
UNDEFINED_SOMEWHERE = {"math.ipowi", *(f"arith.{name}" for name in DIVISIONS)}


def function(name, case, body):
    arguments = "".join(f", %x{n}: {ARRAY.format(kind)}" for n, kind in enumerate(case.takes))
    result = ARRAY.format(case.kind)
    return f"func.func @{name}(%gates: {GATES}{arguments}) -> {result} {{\n{body} : {result}\n}}\n"


def alone(name, case):
    op = case.spelled([f"%x{n}" for n in range(len(case.takes))], ARRAY)
    return function(name, case, f"{op}\nreturn %r#{case.result}")


def after_a_pooling(name, case):
    """The pooled gates are all open, and let the op's first operand through."""
    first, count, result = case.takes[0], len(case.takes), ARRAY.format(case.kind)
    maps = ", ".join(["affine_map<(n, h, w, c) -> (n, h, w, c)>"] * (count + 2))
    elements = "".join(f"%a{n}: {kind}, " for n, kind in enumerate(case.takes))
    loops = ", ".join(['"parallel"'] * 4)
    body = f"""%room = tensor.empty() : {GATE}
      %pooled = pool.pool2d {MAX} outs(%room : {GATE}) -> {GATE}
      %init = tensor.empty() : {result}
      %y = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{loops}]}}
          ins(%pooled, {", ".join(f"%x{n}" for n in range(count))}
              : {GATE}, {", ".join(map(ARRAY.format, case.takes))}) outs(%init : {result}) {{
      ^bb0(%gate: i8, {elements}%out: {case.kind}):
        %zero = arith.constant {"0.0" if "f" in first else "0"} : {first}
        %is_open = arith.trunci %gate : i8 to i1
        %a = arith.select %is_open, %a0, %zero : {first}
        {case.spelled(["%a", *(f"%a{n}" for n in range(1, count))])}
        linalg.yield %r#{case.result} : {case.kind}
      }} -> {result}
      return %y"""
    return function(name, case, body)


def module_of(spell, cases):
    return "".join(spell(f"f{number}", case) for number, case in enumerate(cases))


def operands_of(case):
    return [OPEN_GATES, *(each.reshape(1, 1, 1, -1) for each in case.data[0])]


def run_on_arm(text, cases, target, folder):
    """One process calls all functions. It reads their operands, and writes their results."""
    lines = ["#include <stdio.h>", f"_Alignas(8) char b[5][{8 * LENGTH}];", "int main(void) {"]
    for number, case in enumerate(cases):
        sizes = [each.nbytes for each in operands_of(case)]
        lines += [f"fread(b[{n}], 1, {size}, stdin);" for n, size in enumerate(sizes)]
        lines.append(f"int f{number}({', '.join(['char *'] * (len(sizes) + 1))});")
        lines.append(f"f{number}({''.join(f'b[{n}], ' for n in range(len(sizes)))}b[4]);")
        lines.append(f"fwrite(b[4], 1, {case.data[1].nbytes}, stdout);")
    (folder / "main.c").write_text("\n".join([*lines, "}"]))
    code, program = pool_compile(text, folder / "ops.o", target), folder / "ops"
    run("aarch64-linux-gnu-gcc", "-static", folder / "main.c", code, "-lm", "-o", program)
    data = b"".join(each.tobytes() for case in cases for each in operands_of(case))
    command = ["qemu-aarch64", "-cpu", "max", program]
    rest = subprocess.run(command, input=data, capture_output=True, check=True).stdout
    for case in cases:
        yield np.frombuffer(rest, DTYPES[case.kind], LENGTH)
        rest = rest[case.data[1].nbytes :]


def runs_here(target):
    try:
        return bool(poolir.compile("func.func @f() { return }", target=target))
    except ValueError:
        return False


def test_no_registered_op_is_forgotten():
    assert {case.name for case in all_cases()} | {"arith.constant"} == registered_ops()


def test_just_the_ops_that_are_defined_everywhere_fuse():
    cases = [case for case in all_cases() if "index" not in (*case.takes, case.kind)]
    functions = optimized(module_of(after_a_pooling, cases), "--pool-fuse").split("func.func")[1:]
    left = {c.name for c, text in zip(cases, functions, strict=True) if "linalg.generic" in text}
    assert left == UNDEFINED_SOMEWHERE


@pytest.mark.parametrize("spell", [alone, after_a_pooling])
@pytest.mark.parametrize("target", X86_TARGETS + ARM_TARGETS)
def test_every_op_and_type(spell, target, tmp_path, pytestconfig):
    cases = all_cases()
    # A short run takes every case on the host, and a share of them on each other target.
    if target != "host" and not pytestconfig.getoption("full"):
        cases = random.Random(f"{target}{pytestconfig.getoption('seed')}").sample(cases, 100)
    text = module_of(spell, cases)
    if target in ARM_TARGETS:
        results = run_on_arm(text, cases, target, tmp_path)
    elif runs_here(target):
        functions = poolir.compile(text, target=target)
        results = [functions[f"f{n}"](*operands_of(case)) for n, case in enumerate(cases)]
    else:
        assert pool_compile(text, tmp_path / "ops.o", target).stat().st_size
        return
    wrong = [
        f"{case}\n  of {case.data[0]}\n  is {case.data[1]}\n  not {found.ravel()}"
        for case, found in zip(cases, results, strict=True)
        if not case.is_right(found)
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("name", ["arith.remsi", "arith.remui", "arith.floordivsi", "math.ipowi"])
@pytest.mark.parametrize("strategy", ["auto", "scalar"])
def test_a_written_body_may_hold_an_op_that_is_undefined_on_dropped_lanes(name, strategy):
    (case,) = (each for each in all_cases() if each.name == name and each.kind == "i32")
    array = ARRAY.format("i32")
    text = f"""func.func @f(%x: {array}, %y: {array}) -> {array} {{
      %init = tensor.empty() : {array}
      %z = pool.fused pool2d max channels_last kernel = [1, 2] strides = [1, 1] pad_end = [0, 1]
          ins(%x : {array}) outs(%init : {array})
          epilogue(%y : {array} at affine_map<(n, h, w, c) -> (n, h, w, c)>) {{
          ^bb0(%a: i32, %b: i32):
            {case.spelled(["%a", "%b"])}
            pool.yield %r : i32
          }} -> {array}
      return %z : {array}
    }}"""
    found = poolir.compile(text, options=f"strategy={strategy}")["f"](*operands_of(case)[1:])
    np.testing.assert_array_equal(found.ravel(), case.data[1])


@pytest.mark.parametrize("kind", ["bf16", "f32", "i32"])
def test_constant_exponents(kind):
    op, exponents = ("math.fpowi", range(-2, 11)) if "f" in kind else ("math.ipowi", range(11))
    array, whole = ARRAY.format(kind), ARRAY.format("i32")
    text = "".join(
        f"""func.func @f{n + 2}(%x: {array}) -> {array} {{
          %n = arith.constant dense<{n}> : {whole}
          %p = pool.pool2d max channels_last kernel = [1, 2] strides = [1, 1] pad_end = [0, 1]
              ins(%x : {array}) outs(%x : {array}) -> {array}
          %y = "{op}"(%p, %n) : ({array}, {whole}) -> {array}
          return %y : {array}
        }}"""
        for n in exponents
    )
    functions, x = poolir.compile(text), np.resize([-2.0, -1.0, 1.0, 2.0, 4.0], (1, 1, 1, LENGTH))
    for n in exponents:
        found = functions[f"f{n + 2}"](x.astype(DTYPES[kind]))
        np.testing.assert_array_equal(found.ravel(), stored(x.ravel() ** n, kind))


def test_a_division_of_128_bits():
    narrow, wide = "tensor<2xi64>", "tensor<2xi128>"
    text = f"""func.func @f(%x: {narrow}, %y: {narrow}) -> {narrow} {{
      %a = arith.extsi %x : {narrow} to {wide}
      %b = arith.extsi %y : {narrow} to {wide}
      %square = arith.muli %a, %a : {wide}
      %quotient = arith.divsi %square, %b : {wide}
      %r = arith.trunci %quotient : {wide} to {narrow}
      return %r : {narrow}
    }}"""
    found = poolir.compile(text)["f"](np.array([1 << 60, 9]), np.array([1 << 62, -2]))
    assert found.tolist() == [1 << 58, -40]
