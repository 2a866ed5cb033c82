//===- QuantizedMean.h - TOSA's spelling of an integer mean -----*- C++ -*-===//

#ifndef POOLIR_IMPORT_TOSA_QUANTIZEDMEAN_H
#define POOLIR_IMPORT_TOSA_QUANTIZEDMEAN_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// Grows the integer sum of one tosa.reduce_sum over the sums that follow it,
/// and over the rescales on both sides, if one pool op computes just the same.
OrRefusal<Pooling> asQuantizedMean(Pooling sum);

} // namespace poolir::import

#endif // POOLIR_IMPORT_TOSA_QUANTIZEDMEAN_H
