//===- Applicability.h - Which plans the lowering can follow ----*- C++ -*-===//

#ifndef POOLIR_ANALYSIS_APPLICABILITY_H
#define POOLIR_ANALYSIS_APPLICABILITY_H

#include "Analysis/Problem.h"

namespace poolir {

/// Whether the lowering can serve `problem` in this way.
bool isApplicable(const Problem &problem, Strategy strategy, LaneAxis lanes);

/// Whether the lowering can follow a plan, which may be written by hand.
bool isApplicable(const Problem &problem, const Plan &plan);

/// Whether `count` planes at a time may be transposed into channels.
bool allowsPlanes(const Problem &problem, int64_t count);
/// The problem that the kernel of `plan` solves.
Problem solvedBy(const Plan &plan, const Problem &problem);

/// The most windows along the depth in a tile of a scan, whose taps must all
/// have a number; 0 is no limit.
int64_t mostScannedDepth(const Problem &problem);
/// Whether adaptive windows may outnumber the columns, and one permute of a
/// vector of `lanes` can then pick a tap for each.
bool allowsPermuting(const Problem &problem, int64_t lanes);
/// A bound on the numbers that a scan gives to taps, for their indices.
double scanNumbers(const Problem &problem, const Plan &plan);

/// Whether a vector may hold several pixels.
bool allowsPacking(const Problem &problem);

/// Whether every operation of the problem exists on scalable vectors.
bool allowsScalable(const Problem &problem);

/// Whether one step may compute several windows along `axis`.
bool allowsSharing(const Problem &problem, unsigned axis);

/// Whether most taps along the width can be had by shifting lanes.
bool allowsPhases(const Problem &problem);

/// Whether a first pass may leave NaNs to a second.
bool allowsOptimism(const Problem &problem);

/// Whether taps may be compared as f32 although they are narrower.
bool allowsWidening(const Problem &problem);
/// Whether rows at the border take masks that the others can do without.
bool allowsPeeling(const Problem &problem);

/// Whether a scan may read the columns of each window, or its share of a
/// gradient, and whether it may then fill vectors of `width` lanes with
/// columns.
bool allowsSparseScan(const Problem &problem);
bool allowsScanAlongTaps(const Problem &problem, int64_t width);

} // namespace poolir

#endif // POOLIR_ANALYSIS_APPLICABILITY_H
