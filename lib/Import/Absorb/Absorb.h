//===- Absorb.h - Taking in the ops around a pooling ------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_ABSORB_H
#define POOLIR_IMPORT_ABSORB_ABSORB_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// What to tell the user about each op, if it is still there in the end.
using Remarks = DenseMap<Operation *, std::string>;

/// The pooling that stands for as many of the ops around `pooling` as one pool
/// op can. Notes the pads, transpositions and divisions that stay.
OrRefusal<Pooling> absorb(const Pooling &pooling, Importer importer,
                          Remarks &remarks);

/// The remark for a transposition that stays beside a pool op.
void noteTransposition(Remarks &remarks, Operation *op);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_ABSORB_H
