"""linalg.generic ops with random maps and bodies give the same values as through upstream."""

import numpy as np
import poolir
import pytest
from operands import element_type
from random_problems import random_data
from rewritten import optimized
from upstream import both_routes, converted, literal, tensor_type

SELECT = "%c = arith.{} : {{t}}\n%r = arith.select %c, {} : {{t}}"
# Each body, and whether it is a pooling's.
FLOAT_BODIES = {
    **{f"%r = arith.{name} %tap, %acc : {{t}}": True for name in ("maximumf", "minnumf")},
    **{f"%r = arith.{name} %acc, %tap : {{t}}": True for name in ("minimumf", "maxnumf", "addf")},
    SELECT.format("cmpf ogt, %tap, %acc", "%tap, %acc"): True,
    SELECT.format("cmpf ule, %acc, %tap", "%acc, %tap"): True,
    SELECT.format("cmpf ugt, %tap, %acc", "%tap, %acc"): False,
    SELECT.format("cmpf ogt, %acc, %tap", "%acc, %tap"): False,
    "%r = arith.subf %acc, %tap : {t}": False,
    "%r = arith.maximumf %tap, %tap : {t}": False,
    "%n = arith.negf %tap : {t}\n%r = arith.maximumf %acc, %n : {t}": False,
}
INTEGER_BODIES = {
    **{f"%r = arith.{name} %tap, %acc : {{t}}": True for name in ("maxsi", "minui", "maxui")},
    SELECT.format("cmpi ult, %acc, %tap", "%tap, %acc"): True,
    SELECT.format("cmpi sge, %tap, %acc", "%acc, %tap"): True,
    "%r = arith.addi %acc, %tap : {t}": False,
}


def generic(maps, loops, inputs, output, body):
    """`loops` maps each loop's name to its kind, and each operand is a name and a type."""
    spelled = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(m)})>" for m in maps)
    names, types = (", ".join(column) for column in zip(*inputs, strict=True))
    kinds = ", ".join(f'"{kind}"' for kind in loops.values())
    return f"""linalg.generic {{indexing_maps = [{spelled}], iterator_types = [{kinds}]}}
      ins({names} : {types}) outs({output[0]} : {output[1]}) {{
      {body}
      }} -> {output[1]}"""


@pytest.mark.repeat(24, 1500)
def test_random_generic_agrees_with_upstream(rng):
    dtype = rng.choice((np.float32, np.float32, np.int8))
    element, is_float = element_type(dtype), dtype == np.float32
    body, is_pooling = rng.choice(list((FLOAT_BODIES if is_float else INTEGER_BODIES).items()))
    outer, spatial, inner = rng.randint(0, 3), rng.randint(1, 3), rng.randint(0, 2)
    indices, shape, extents, pads = [], [], {}, []
    for dim in range(outer + spatial + inner):
        outputs, terms, size = rng.randint(1, 3), [], 1
        slides = outer <= dim < outer + spatial
        # A loop of one step may have been folded away.
        for name, extent in [("o", outputs), ("k", rng.randint(2, 3))][: 1 + slides]:
            if extent > 1 or rng.random() < 0.5:
                step = rng.choice((1, 1, 2, 3)) if slides and outputs > 1 else 1
                terms.append(f"{name}{dim} * {step}")
                extents[f"{name}{dim}"] = extent
                size += (extent - 1) * step
        if slides and len(terms) == 2:
            offset = rng.choice((0, 0, 0, 1))
            terms.append(str(offset))
            size += offset + rng.choice((0, 0, 1, 3))
        low = rng.randint(0, size - 1) * slides * rng.randint(0, 1)
        pads.append((low, rng.randint(0, size - 1 - low) * slides * rng.randint(0, 1)))
        indices.append(" + ".join(terms) or "0")
        shape.append(size)
    results, taps = ([name for name in extents if name[0] == each] for each in "ok")
    if rng.random() < 0.3:
        rng.shuffle(results)
    order = rng.sample(list(extents), len(extents))
    loops = {name: "parallel" if name in results else "reduction" for name in order}
    values = [-np.inf, np.inf, 0, 1, np.nan] if is_float else [-128, 127, 0, -1]
    start, padding = rng.choice(values[:4]), rng.choice(values)
    if "addf" in body:
        start, padding = 0, rng.choice((0, 0, 1))
    inside = [size - sum(pad) for size, pad in zip(shape, pads, strict=True)]
    dynamic = range(len(shape)) if rng.random() < 0.2 else ()
    image, padded = (tensor_type(each, dtype, dynamic) for each in (inside, shape))
    pooled_shape = [extents[name] for name in results]
    pooled = tensor_type(pooled_shape, dtype)
    window = tensor_type([extents[name] for name in taps], dtype)
    block = f"^bb0(%tap: {element}, %unused: {element}, %acc: {element}):\n"
    block += f"{body.format(t=element)}\nlinalg.yield %r : {element}"
    operands = [("%p", padded), ("%w", window)]
    text = f"""func.func @f(%x: {image}) -> {pooled} {{
      %padding = arith.constant {literal(padding, dtype)} : {element}
      %p = tensor.pad %x low{[pad[0] for pad in pads]} high{[pad[1] for pad in pads]} {{
      ^bb0({", ".join(f"%i{dim}: index" for dim in range(len(shape)))}):
        tensor.yield %padding : {element}
      }} : {image} to {padded}
      %w = tensor.empty() : {window}
      %start = arith.constant dense<{literal(start, dtype)}> : {pooled}
      %y = {generic([indices, taps, results], loops, operands, ("%start", pooled), block)}
      return %y : {pooled}
    }}"""
    x = random_data(rng, inside, dtype)
    ours, theirs = both_routes(text, pooled_shape, dtype, x)
    tolerance = 1e-4 * np.max(abs(x), where=np.isfinite(x), initial=1) * ("addf" in body)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
    if not dynamic:
        assert ("pool.pool" in converted(text)) == is_pooling


REDUCE = """func.func @f(%x: tensor<2x?x?x3xf32>) -> tensor<2x3xf32> {{
  %start = arith.constant dense<{start}> : tensor<2x3xf32>
  %y = linalg.reduce {{ arith.{combiner} }} ins(%x : tensor<2x?x?x3xf32>)
    outs(%start : tensor<2x3xf32>) dimensions = [1, 2]
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %h = tensor.dim %x, %c1 : tensor<2x?x?x3xf32>
  %w = tensor.dim %x, %c2 : tensor<2x?x?x3xf32>
  %taps = arith.muli %h, %{other} : index
  %whole = arith.index_cast %taps : index to i64
  %real = arith.sitofp %whole : i64 to f32
  %by = tensor.splat %real : tensor<2x3xf32>
  %mean = arith.divf %y, %by : tensor<2x3xf32>
  return %{result} : tensor<2x3xf32>
}}"""


@pytest.mark.parametrize(
    ("combiner", "start", "other", "result"),
    [
        ("addf", 0.0, "w", "mean"),
        ("addf", 0.0, "h", "mean"),
        ("addf", 0.0, "w", "y"),
        ("maximumf", 0.5, "w", "y"),
    ],
    ids=["mean", "other divisor", "sum", "max"],
)
def test_a_dynamic_reduction_keeps_its_result_even_if_empty(combiner, start, other, result):
    text = REDUCE.format(combiner=combiner, start=start, other=other, result=result)
    assert "pool.adaptive_pool2d" in converted(text)
    function = poolir.compile(text)["f"]
    for height, width in [(5, 7), (0, 4), (3, 0)]:
        x = np.random.default_rng(0).normal(size=(2, height, width, 3)).astype(np.float32)
        expected = (np.sum if combiner == "addf" else np.max)(x, (1, 2), initial=start)
        with np.errstate(invalid="ignore"):
            expected /= height * (width if other == "w" else height) if result == "mean" else 1
        np.testing.assert_allclose(function(x), expected, rtol=1e-5, atol=1e-5)


def test_a_pad_that_passes_through_another_op_keeps_its_new_value():
    text = """!x = tensor<1x2x2x1xf32>
    !wide = tensor<1x2x3x1xf32>
    func.func @f(%x: !x) -> !x {
      %lowest = arith.constant 0xFF800000 : f32
      %padded = tensor.pad %x low[0, 0, 1, 0] high[0, 0, 0, 0] {
      ^bb0(%n: index, %h: index, %w: index, %c: index):
        tensor.yield %lowest : f32
      } : !x to !wide
      %empty = tensor.empty() : !wide
      %abs = linalg.abs ins(%padded : !wide) outs(%empty : !wide) -> !wide
      %window = tensor.empty() : tensor<1x2xf32>
      %init = arith.constant dense<0xFF800000> : !x
      %y = linalg.pooling_nhwc_max ins(%abs, %window : !wide, tensor<1x2xf32>)
        outs(%init : !x) -> !x
      return %y : !x
    }"""
    y = poolir.compile(text)["f"](np.float32([1, -2, -4, 3]).reshape(1, 2, 2, 1))
    np.testing.assert_array_equal(y.ravel(), [np.inf, 2, np.inf, 4])


def test_a_start_value_that_only_the_wider_type_holds_keeps_that_type():
    text = """func.func @f(%x: tensor<2x4x5x3xf16>) -> tensor<2x3xf16> {
      %wide = arith.extf %x : tensor<2x4x5x3xf16> to tensor<2x4x5x3xf32>
      %start = arith.constant dense<0.1> : tensor<2x3xf32>
      %most = linalg.reduce { arith.maximumf } ins(%wide : tensor<2x4x5x3xf32>)
        outs(%start : tensor<2x3xf32>) dimensions = [1, 2]
      %y = arith.truncf %most : tensor<2x3xf32> to tensor<2x3xf16>
      return %y : tensor<2x3xf16>
    }"""
    assert "arith.truncf" in optimized(text, "--convert-linalg-to-pool")
    x = np.linspace(-1, 1, 120).astype(np.float16).reshape(2, 4, 5, 3)
    np.testing.assert_array_equal(poolir.compile(text)["f"](x), x.max((1, 2), initial=0.1))
