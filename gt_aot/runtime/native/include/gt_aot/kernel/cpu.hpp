// All that generated CPU code needs. This is the precompiled header.
#ifndef GT_AOT_KERNEL_CPU_HPP
#define GT_AOT_KERNEL_CPU_HPP

#include <gt_aot/kernel/bounds_check.hpp>
#include <gt_aot/kernel/call.hpp>
#include <gt_aot/kernel/in_place.hpp>
#include <gt_aot/kernel/math.hpp>
#include <gt_aot/kernel/portable_math.hpp>
#include <gt_aot/kernel/team.hpp>
#include <gt_aot/kernel/workspace.hpp>

// Compiled once for the serial and the threaded call, and named in a profile.
#define GT_AOT_NEST __attribute__((noinline))

#ifdef __clang__
#define GT_AOT_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define GT_AOT_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace gt_aot::cpu {

// The points that pass through the parts of a distributed loop together. An EPYC streams best where
// a row of doubles fills a page. A Xeon fetches the next short strip while it works on this one.
// A length must lie within the limits in passes/distribute_loops.py, which size the buffers.
#if defined(__AVX512F__) && !(defined(__znver3__) || defined(__znver4__) || defined(__znver5__))
inline constexpr int64_t strip_length = 64;
#else
inline constexpr int64_t strip_length = 512;
#endif

}  // namespace gt_aot::cpu

// OpenMP's own min and max would lose a NaN.
// clang-format off
#pragma omp declare reduction(gt_aot_min : float, double : omp_out = gt_aot::min(omp_out, omp_in)) \
    initializer(omp_priv = gt_aot::infinity<float>())
#pragma omp declare reduction(gt_aot_max : float, double : omp_out = gt_aot::max(omp_out, omp_in)) \
    initializer(omp_priv = -gt_aot::infinity<float>())
// clang-format on

namespace gt_aot::cpu {

void run_in_place(const gt_aot_launch& launch, CopiedAliases aliases, void (*run)(const Call&));

inline gt_aot_status enter(const gt_aot_launch* launch, void (*run)(const Call&),
                           CopiedAliases aliases = {}) noexcept {
  try {
    aliases.first && launch->is_in_place ? run_in_place(*launch, aliases, run) : run(Call(*launch));
    return GT_AOT_OK;
  } catch (...) {
    return report_exception(*launch);
  }
}

}  // namespace gt_aot::cpu

#endif
