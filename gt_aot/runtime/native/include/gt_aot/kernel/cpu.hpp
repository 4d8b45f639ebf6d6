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
