//===- RunTile.h - The passes over one tile ---------------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_RUNTILE_H
#define POOLIR_LIB_RUNTIME_KERNELS_RUNTILE_H

#include "Fill.h"
#include "Gather.h"
#include "Lookup.h"
#include "Reductions.h"
#include "Rows.h"
#include "Scatter.h"
#include "Transpose.h"

namespace poolir::rt {
namespace {

template <int Lanes>
class TileRunner {
public:
  TileRunner(const Plan &plan, const Tile &tile, const Scratch &scratch)
      : plan(plan), tile(tile), scratch(scratch) {
    for (int axis = 0; axis < kAxes; ++axis) {
      const AxisMap &map = plan.maps[axis];
      allSources[axis] = {0, map.sources};
      allTargets[axis] = {0, map.targets};
      if (plan.packed || plan.separable || plan.scatter || plan.looksUp)
        sources[axis] = sourcesOf(plan, axis, tile.box[axis]);
    }
  }

  void run(const Source &source, const Target &target) const {
    Pass whole{plan.maps,          tile.box, tile.inner.size(), source,
               gridOf(allSources), target,   gridOf(allTargets)};
    whole.streams = plan.streams && writesWholeLines(target.values);
    if constexpr (Lanes == kLeastLanes)
      if (plan.looksUp)
        return Lookup(*plan.problem, whole, sources, tile.outer.size())
            .run(scratch.places);
    if (plan.packed)
      return runPacked(whole);
    if (plan.alongRows)
      return Rows<Lanes>(plan, whole, tile.outer.size(), scratch).run();
    if (plan.fills)
      return fillPlanes<Lanes>(plan, whole, tile.outer.size());
    if (plan.repeatsRows)
      return repeatRows(plan, whole, tile.outer.size());
    auto forEachPlane = [&](auto body) {
      for (int64_t i = 0; i < tile.outer.size(); ++i) {
        body();
        whole.sourceGrid.origin += planeSize(allSources);
        whole.targetGrid.origin += planeSize(allTargets);
      }
    };
    if (!plan.scatter)
      return forEachPlane([&] { reduce(whole); });
    Scatter<Lanes> scatter(plan, whole, sources, scratch.scatter);
    forEachPlane([&] { scatter.run(whole); });
  }

private:
  static constexpr int kPackLanes = Lanes < kMaxLanes ? Lanes : kMaxLanes;

  int64_t planeSize(const Box &all) const {
    return all[0].end * all[1].end * all[2].end * plan.problem->inner;
  }

  Grid gridOf(const Box &all) const {
    return Grid::dense(all, plan.problem->inner,
                       tile.outer.begin * planeSize(all) + tile.inner.begin);
  }

  /// Whether each of the widest vectors is a cache line of `values`.
  bool writesWholeLines(const float *values) const {
    Range own = plan.alongRows ? tile.box[2] : tile.inner;
    int64_t all = plan.alongRows ? allTargets[2].end : plan.problem->inner;
    return (own.begin | own.end | all) % kWidestLanes == 0 &&
           reinterpret_cast<uintptr_t>(values) % sizeof(Floats<kWidestLanes>) ==
               0;
  }

  void runPacked(const Pass &whole) const {
    int64_t planes = tile.outer.size(), lanes = planes * whole.lanes;
    auto pack = [&](const auto *from, int32_t *to) {
      forEachStretch(whole.sourceGrid, sources, whole.lanes,
                     [&](int64_t at, int64_t done, int64_t count) {
                       transpose<kPackLanes, true>(
                           from + at, planeSize(allSources), to + done * planes,
                           planes, planes, count);
                     });
    };
    const Target &in = scratch.stages[0];
    pack(reinterpret_cast<const int32_t *>(whole.source.values),
         reinterpret_cast<int32_t *>(in.values));
    if (whole.source.keys)
      withKeys(whole.source, [&](const auto *keys) { pack(keys, in.keys); });

    Pass packed{plan.maps,
                tile.box,
                lanes,
                {in.values, whole.source.keys ? in.keys : nullptr},
                Grid::dense(sources, lanes),
                scratch.stages[1],
                Grid::dense(tile.box, lanes)};
    Target out = plan.scatter ? packed.target : reduce(packed);
    if (plan.scatter)
      Scatter<Lanes>(plan, packed, sources, scratch.scatter).run(packed);

    bool findsKeys = plan.reduction == Reduction::Search;
    const int32_t *from =
        findsKeys ? out.keys : reinterpret_cast<int32_t *>(out.values);
    int32_t *to = findsKeys ? whole.target.keys
                            : reinterpret_cast<int32_t *>(whole.target.values);
    forEachStretch(whole.targetGrid, tile.box, whole.lanes,
                   [&](int64_t at, int64_t done, int64_t count) {
                     transpose<kPackLanes, false>(
                         from + done * planes, planes, to + at,
                         planeSize(allTargets), count, planes);
                   });
  }

  /// Carries out `whole` and returns where the result is, which for a packed
  /// tile is a stage. The last axis goes first, as rule I1 needs.
  Target reduce(const Pass &whole) const {
    auto waits = [&](int axis) {
      return plan.separable && axis < kAxes - 1 && plan.maps[axis].maxCount > 1;
    };
    Pass pass = whole;
    int remaining = 0;
    for (int axis = 0; axis < kAxes; ++axis)
      if (waits(axis)) {
        pass.maps[axis] = {};
        pass.box[axis] = sources[axis];
        ++remaining;
      }
    for (int axis = kAxes - 1, stage = 1;; stage ^= 1) {
      bool direct = remaining == 0 && !plan.packed;
      pass.target = direct ? whole.target : scratch.stages[stage];
      pass.targetGrid =
          direct ? whole.targetGrid : Grid::dense(pass.box, pass.lanes);
      pass.streams = direct && whole.streams;
      runPass(pass);
      if (remaining-- == 0)
        return pass.target;
      while (!waits(--axis)) {
      }
      pass.source = {pass.target.values, pass.target.keys};
      pass.sourceGrid = pass.targetGrid;
      pass.maps = {};
      pass.maps[axis] = whole.maps[axis];
      pass.box[axis] = whole.box[axis];
    }
  }

  void runPass(const Pass &pass) const {
    const float *from = pass.source.values;
    float *to = pass.target.values;
    switch (plan.reduction) {
    case Reduction::Sum:
      if (plan.longSums)
        return gather<Lanes>(Sum<double>{from, to}, pass, scratch);
      return gather<Lanes>(Sum<float>{from, to}, pass, scratch);
    case Reduction::Route:
      return withKeys(pass.source, [&](const auto *keys) {
        using Key = std::decay_t<decltype(*keys)>;
        gather<Lanes>(Route<Key, Lanes>{from, keys, to}, pass, scratch);
      });
    case Reduction::Search:
      if (plan.problem->desc.nan_mode == POOLRT_NAN_IGNORE)
        return search<true>(pass);
      return search<false>(pass);
    }
  }

  template <bool IgnoreNan>
  void search(const Pass &pass) const {
    int32_t flip = plan.problem->desc.kind == POOLRT_MIN ? INT32_MIN : 0;
    if (pass.source.keys)
      gather<Lanes>(Search<IgnoreNan, false>{pass.source, pass.target, 0}, pass,
                    scratch);
    else
      gather<Lanes>(Search<IgnoreNan, true>{pass.source, pass.target, flip},
                    pass, scratch);
  }

  const Plan &plan;
  const Tile &tile;
  const Scratch &scratch;
  Box allSources{}, allTargets{};
  /// What the tile reads; left empty if the plan has no use for it.
  Box sources{};
};

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_RUNTILE_H
