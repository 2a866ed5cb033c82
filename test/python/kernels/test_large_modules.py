"""Long chains, wide concatenations and large constants are right, and stay in pieces of a bounded
size, on which upstream's passes take linear time."""

import re

import numpy as np
import poolir
import pytest
from commands import BIN, run
from rewritten import optimized

COUNT = 80
T, WHOLE = "tensor<1x2x4x3xf32>", f"tensor<1x2x4x{3 * COUNT}xf32>"
X = np.random.default_rng(0).integers(-9, 9, (1, 2, 4, 3)).astype(np.float32)
MAX = "pool.pool2d max channels_last kernel = [1, 2] strides = [1, 1] pad_end = [0, 1]"


def pooled(x):
    return np.maximum(x, np.concatenate([x[:, :, 1:], x[:, :, -1:]], 2))


def lines(template):
    return "\n".join(template.format(n=n, next=n + 1, at=3 * n) for n in range(COUNT))


EACH = """#same = affine_map<(n, h, w, c) -> (n, h, w, c)>
#each = {indexing_maps = [#same, #same],
         iterator_types = ["parallel", "parallel", "parallel", "parallel"]}"""
STEPS = {
    "arith": f"%v{{next}} = arith.addf %v{{n}}, %x : {T}",
    "one destination": f"%v{{next}} = linalg.add ins(%v{{n}}, %x : {T}, {T}) outs(%e : {T}) -> {T}",
    "accumulating": f"""%v{{next}} = linalg.generic #each ins(%x : {T}) outs(%v{{n}} : {T}) {{{{
      ^bb0(%a: f32, %b: f32):
        %sum = arith.addf %a, %b : f32
        linalg.yield %sum : f32
      }}}} -> {T}""",
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_long_chain_whose_links_are_read_again(step):
    text = f"""{EACH}
    func.func @f(%x: {T}) -> ({T}, {T}, {T}, {T}) {{
      %e = tensor.empty() : {T}
      %v0 = {MAX} ins(%x : {T}) outs(%e : {T}) -> {T}
      {lines(step)}
      return %v11, %v12, %v30, %v{COUNT} : {T}, {T}, {T}, {T}
    }}"""
    x = X.copy()
    for found, times in zip(poolir.compile(text)["f"](x), (11, 12, 30, COUNT), strict=True):
        np.testing.assert_array_equal(found, pooled(X) + times * X)
    np.testing.assert_array_equal(x, X)

    writes = re.findall(r"outs\((%\w+)", optimized(text, "--pool-bufferize"))
    # An accumulator keeps its buffer from one piece of the chain to the next.
    assert (max(map(writes.count, writes)) > 16) == (step == STEPS["accumulating"])
    code = run(BIN / "pool-compile", "--emit=llvm", "--options=fuse=off", stdin=text)
    assert max(body.count(" fadd ") for body in code.split("\ndefine ")) == 1


PARTS = lines(f"""%s{{n}} = arith.constant dense<{{n}}.0> : {T}
    %p{{n}} = {MAX} ins(%x : {T}) outs(%e : {T}) -> {T}
    %v{{n}} = arith.addf %p{{n}}, %s{{n}} : {T}""")
JOINS = {
    "concat": f"""%w{COUNT} = tensor.concat dim(3) {", ".join(f"%v{n}" for n in range(COUNT))}
        : ({", ".join([T] * COUNT)}) -> {WHOLE}""",
    "insertions": f"%w0 = tensor.empty() : {WHOLE}\n"
    + lines(
        "%w{next} = tensor.insert_slice %v{n} into %w{n}[0, 0, 0, {at}] [1, 2, 4, 3] [1, 1, 1, 1]"
        f" : {T} into {WHOLE}"
    ),
}
JOINED = np.concatenate([pooled(X) + n for n in range(COUNT)], 3)


@pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)
def test_many_poolings_are_joined_in_place(join):
    text = f"""func.func @f(%x: {T}) -> {WHOLE} {{
      %e = tensor.empty() : {T}
      {PARTS}
      {join}
      return %w{COUNT} : {WHOLE}
    }}"""
    lowered = optimized(text, "--pool-fuse", "--pool-bufferize")
    assert lowered.count("memref.alloc(") == 1 and "memref.copy" not in lowered
    np.testing.assert_array_equal(poolir.compile(text)["f"](X), JOINED)


def test_an_unfinished_join_may_be_a_destination_afterwards():
    text = f"""func.func @f(%x: {T}) -> ({WHOLE}, {WHOLE}) {{
      %e = tensor.empty() : {T}
      {PARTS}
      {JOINS["insertions"]}
      %one = arith.constant 1.0 : f32
      %ones = linalg.fill ins(%one : f32) outs(%w5 : {WHOLE}) -> {WHOLE}
      return %w{COUNT}, %ones : {WHOLE}, {WHOLE}
    }}"""
    joined, ones = poolir.compile(text)["f"](X)
    np.testing.assert_array_equal(joined, JOINED)
    assert (ones == 1).all()


@pytest.mark.parametrize("is_resource", [False, True])
@pytest.mark.parametrize("kind, dtype", [("f32", np.float32), ("i8", np.int8), ("f16", np.float16)])
def test_weights_are_one_flat_array(kind, dtype, is_resource):
    weights = np.random.default_rng(0).integers(-99, 99, (7, 5, 3, 3)).astype(dtype)
    array, digits = f"tensor<7x5x3x3x{kind}>", weights.tobytes().hex()
    text = f"""func.func @f() -> {array} {{
      %w = arith.constant {"dense_resource<w>" if is_resource else f'dense<"0x{digits}">'} : {array}
      return %w : {array}
    }}
    {{-# dialect_resources: {{builtin: {{w: "0x04000000{digits}"}}}} #-}}"""
    np.testing.assert_array_equal(poolir.compile(text)["f"](), weights)
    assert "constant [315 x " in run(BIN / "pool-compile", "--emit=llvm", stdin=text)


def test_a_header_needs_no_code():
    text = """func.func @f(%x: memref<4xf32>) {
      llvm.inline_asm "nonsense", "=r" : () -> ()
      return
    }"""
    assert "int32_t f(const float *arg0);" in run(BIN / "pool-compile", "--emit=header", stdin=text)
