//===- Borders.cpp - A pad before a pool op as its pad_mode ---------------===//

#include "Import/Absorb/Borders.h"
#include "Analysis/Borders.h"
#include "Dialect/Pool/IR/Detail.h"
#include "Import/Absorb/Bridges.h"
#include "Import/Absorb/Foreign.h"
#include "Import/Absorb/Layout.h"
#include "Import/Absorb/Origins.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir::import {

std::optional<PoolSpec> withBorder(PoolSpec spec, const Border &border,
                                   ArrayRef<int64_t> sizes) {
  if (spec.isAdaptive() || spec.padMode)
    return std::nullopt;
  for (auto [window, pads, size] :
       llvm::zip_equal(spec.windows, border.pads, sizes)) {
    auto [begin, end] = pads;
    if (window.isSame() || window.padBegin + window.padEnd > 0 || begin < 0 ||
        std::max(begin, end) > kMaxWindowParameter ||
        !detail::isSpatialSize(size))
      return std::nullopt;
    Window padded = window;
    padded.padBegin = begin;
    padded.padEnd = maxOf(end, 0);
    // `ceil` drops a window by where the input ends, and a cut end must have
    // held none. A constant may pad an empty image, which a pool op refuses.
    if (ShapedType::isDynamic(size)
            ? (begin != 0 || end != 0) &&
                  (window.rule != SizeRule::Floor || end < 0 ||
                   border.mode == PadMode::Constant)
            : (end < 0 && window.rule != SizeRule::Floor) ||
                  padded.outputSize(size) !=
                      window.outputSize(begin + size + end))
      return std::nullopt;
    window = padded;
  }
  spec.padMode = border.mode;
  spec.padValue = border.value;
  return spec;
}

/// For each place along one dimension, the position that it is copied from.
using Sources = SmallVector<int64_t, 0>;
constexpr int64_t kConstant = -1;

/// Fails unless each dimension is copied by itself, and from the same one.
static std::optional<SmallVector<Sources, 6>>
collectSources(ArrayRef<Piece> pieces, ArrayRef<int64_t> shape) {
  SmallVector<Sources, 6> sources;
  for (int64_t size : shape)
    sources.emplace_back(size < 0 ? 2 : size, kConstant);
  for (const Piece &piece : pieces) {
    for (auto [dim, places] : llvm::enumerate(piece.places)) {
      if (piece.value)
        break;
      const auto &[along, at] = piece.coordinates[dim];
      if (along != int(dim) && !llvm::all_equal(at))
        return std::nullopt;
      for (auto [number, place] : llvm::enumerate(places)) {
        int64_t source = at[along == int(dim) ? number : 0];
        if (!llvm::is_contained({kConstant, source},
                                std::exchange(sources[dim][place], source)))
          return std::nullopt;
      }
    }
  }
  auto isOutside = [&](const Piece &piece) {
    return llvm::any_of(llvm::zip_equal(piece.places, sources), [](auto each) {
      return llvm::all_of(std::get<0>(each), [&](int64_t place) {
        return std::get<1>(each)[place] == kConstant;
      });
    });
  };
  if (llvm::any_of(pieces, [&](const Piece &piece) {
        return piece.value && !isOutside(piece);
      }))
    return std::nullopt;
  return sources;
}

/// The first pad with which `mode` gives these `sources`, from `size` elements.
static std::optional<int64_t> findPad(PadMode mode, ArrayRef<int64_t> sources,
                                      int64_t size) {
  auto fits = [&](int64_t pad) {
    return llvm::all_of(llvm::enumerate(sources), [&](auto each) {
      int64_t position = int64_t(each.index()) - pad;
      if (mode != PadMode::Constant)
        return each.value() == sourceOf(mode, position, size);
      return each.value() ==
             (position >= 0 && position < size ? position : kConstant);
    });
  };
  // The image begins where a 0 has no other after it.
  for (auto [pad, source] : llvm::enumerate(sources))
    if (source == 0 &&
        (size == 1 || pad + 1 == sources.size() || sources[pad + 1] != 0) &&
        fits(int64_t(pad)))
      return pad;
  return std::nullopt;
}

/// The one value of the constant pieces, as a clause of `spec`; null if they
/// have none or several.
static Attribute findValue(ArrayRef<Piece> pieces, const PoolSpec &spec,
                           Type element) {
  SetVector<Attribute> values;
  Builder builder(element.getContext());
  for (const Piece &piece : pieces)
    if (piece.value && isa<FloatType>(element))
      values.insert(builder.getF64FloatAttr(*piece.value));
    else if (piece.value)
      values.insert(builder.getI64IntegerAttr(
          int64_t(readAs(spec, element, *piece.value))));
  return values.size() == 1 ? values.front() : Attribute();
}

/// The op that pools `image` as `spec` does `padded`. `groups` has the op's
/// dimension that each of theirs is.
static std::optional<PoolSpec> matchBorder(const PoolSpec &spec, Value padded,
                                           Value image, ArrayRef<int> groups) {
  auto pieces = traceOrigins(padded, image);
  auto sources =
      pieces ? collectSources(*pieces, shapeOf(padded)) : std::nullopt;
  if (!sources)
    return std::nullopt;
  Attribute value = findValue(*pieces, spec, getElementTypeOrSelf(image));
  for (PadMode mode : {PadMode::Edge, PadMode::Reflect, PadMode::Symmetric,
                       PadMode::Wrap, PadMode::Constant}) {
    Border border{mode, value};
    border.pads.resize(spec.spatialRank);
    SmallVector<int64_t> sizes(spec.spatialRank, 1);
    bool fits = mode != PadMode::Constant || value;
    for (auto [group, size, whole, own] :
         llvm::zip_equal(groups, shapeOf(image), shapeOf(padded), *sources)) {
      std::optional<int64_t> pad = findPad(mode, own, size < 0 ? 2 : size);
      std::optional<unsigned> axis = spec.axisOf(group);
      fits &=
          pad && (axis ? (size < 0) == (whole < 0) && (size >= 0 || pad == 0)
                       : pad == 0 && size == whole);
      if (!fits || !axis)
        continue;
      sizes[*axis] = size;
      border.pads[*axis] = {*pad, size < 0 ? 0 : whole - size - *pad};
    }
    if (fits)
      return withBorder(spec, border, sizes);
  }
  return std::nullopt;
}

void absorbBorder(RewriterBase &rewriter, PoolingOp op) {
  PoolOperands roles = op.getRoles();
  PoolSpec spec = op.getSpec();
  if (op.getDirection() != Direction::Forward || roles.indices ||
      spec.isAdaptive() || !op.hasPureTensorSemantics() || isa<FusedOp>(*op) ||
      !detail::isElementType(op.getElementType()))
    return;

  // An importer adds dimensions of size 1 to what has too few.
  Value padded = roles.image;
  Dims all = identityDims(spec.rank()), groups = all;
  for (Operation *reshape = padded.getDefiningOp();
       reshape && isReshape(reshape) && getRearrangement(reshape);
       reshape = padded.getDefiningOp()) {
    padded = reshape->getOperand(0);
    Dims inner(shapeOf(padded).size(), kNoDim);
    Dims sources = *getRearrangement(reshape);
    for (auto [source, group] : llvm::zip_equal(sources, groups))
      if (source != kNoDim)
        inner[source] = group;
    groups = inner;
  }

  // The smallest image has had the most axes padded, and of equal ones the
  // earliest spares the most ops.
  SetVector<Value> passed;
  (void)traceOrigins(padded, {}, &passed);
  auto sizeOf = [](Value tensor) {
    return detail::staticProduct(shapeOf(tensor));
  };
  SmallVector<Value> images = llvm::filter_to_vector(passed, [&](Value each) {
    return shapeOf(each).size() == groups.size() &&
           sizeOf(each) < sizeOf(padded);
  });
  auto rankOf = [&](Value tensor) {
    return std::pair(sizeOf(tensor), passed.end() - llvm::find(passed, tensor));
  };
  llvm::sort(images, [&](Value a, Value c) { return rankOf(a) < rankOf(c); });
  for (Value image : images) {
    std::optional<PoolSpec> bordered = matchBorder(spec, padded, image, groups);
    if (!bordered)
      continue;
    rewriter.setInsertionPoint(op);
    Value old = std::exchange(
        roles.image, regroup(rewriter, op.getLoc(), image, groups, all));
    PoolingOp made = createPoolingOp(rewriter, op.getLoc(), Direction::Forward,
                                     *bordered, roles);
    made->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    rewriter.replaceOp(op, made);
    return eraseUnused(rewriter, old.getDefiningOp());
  }
}

} // namespace poolir::import
