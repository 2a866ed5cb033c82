//===- Fit.h - Windows and divisors that a pool op can state ----*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_FIT_H
#define POOLIR_IMPORT_ABSORB_FIT_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// The tensor that the windows lie on: the input, or a gradient's result.
const View &getImage(const Pooling &pooling);

/// Chooses end pads and a size rule that give each axis its outputs. Where none
/// do, the axis is marked as having a surplus. No value changes by this, since
/// neither padding nor overhang has one.
std::optional<Refusal> fitWindows(Pooling &pooling);

/// The number of valid taps in each window, if the sizes are known.
std::optional<Table> countValidTaps(const Pooling &pooling);

/// Sets the divisor of fitted windows, so that it is `wanted` in each of them
/// within the relative `tolerance`. `padded` may need other end pads.
bool fitDivisor(Pooling &pooling, const Term &wanted, double tolerance);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_FIT_H
