//===- Units.h - A number for each thing that is counted --------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_UNITS_H
#define POOLIR_SCHEDULE_UNITS_H

#include "llvm/ADT/EnumeratedArray.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringRef.h"

namespace poolir {

enum class Unit : uint8_t {
#define POOLIR_UNIT(name, resource) name,
#include "Schedule/Units.def"
};

constexpr llvm::StringLiteral kUnitNames[] = {
#define POOLIR_UNIT(name, resource) #name,
#include "Schedule/Units.def"
};

/// The parts of a core. All but `Serial` work at the same time as the others.
enum class Resource : uint8_t {
  Ports,
  Vectors,
  Scalars,
  Divider,
  Chain,
  Cache,
  Serial,
  Last = Serial
};

constexpr Resource kUnitResources[] = {
#define POOLIR_UNIT(name, resource) Resource::resource,
#include "Schedule/Units.def"
};

inline Resource resourceOf(Unit unit) { return kUnitResources[size_t(unit)]; }
inline llvm::StringRef nameOf(Unit unit) { return kUnitNames[size_t(unit)]; }

constexpr auto kLastUnit = Unit(std::size(kUnitNames) - 1);

inline auto allUnits() {
  return llvm::enum_seq_inclusive(Unit(0), kLastUnit,
                                  llvm::force_iteration_on_noniterable_enum);
}

/// Counts or weights. Counts are averages over sampled iterations, and so need
/// not be whole.
struct Tally : llvm::EnumeratedArray<double, Unit, kLastUnit> {
  Tally() : EnumeratedArray(0) {}
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_UNITS_H
