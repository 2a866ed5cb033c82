//===- Seals.cpp - Indices that are known to be our own -------------------===//

#include "Seals.h"
#include "../Guarded.h"
#include "llvm/ADT/DenseMap.h"

using namespace poolir;
using namespace poolir::libtorch;

/// Far more than any model keeps for its backward pass.
constexpr size_t kMaxSeals = 1 << 14;

namespace {
struct Seals {
  /// An entry outlives its tensor, but a later tensor at the same address is
  /// not copy-on-write: only the private `_lazy_clone` makes one so.
  llvm::DenseMap<const void *, std::shared_ptr<const IndexCheck>> byData;
};
} // namespace

void libtorch::seal(Tensor &indices, std::shared_ptr<const IndexCheck> check) {
  indices.makeCopyOnWrite();
  Guarded<Seals> seals;
  if (seals->byData.size() == kMaxSeals)
    seals->byData.clear();
  seals->byData[indices.data()] = std::move(check);
}

bool libtorch::isSealed(const Tensor &indices, const IndexCheck &check) {
  if (!indices.isCopyOnWrite())
    return false;
  auto sealed = Guarded<Seals>()->byData.lookup(indices.data());
  return sealed && *sealed == check;
}
