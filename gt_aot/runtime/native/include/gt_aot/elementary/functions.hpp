// Each elementary function, for one point.
#pragma once

#include <gt_aot/elementary/inverse_trigonometric.hpp>
#include <gt_aot/elementary/power.hpp>
#include <gt_aot/elementary/trigonometric.hpp>

namespace gt_aot::elementary {

template <class Function, class... T>
GT_AOT_INLINE auto at_point(T... x) {
  if (__builtin_expect(Function::is_usual(x...), true)) return Function::usual(x...);
  return Function::unusual(x...);
}

}  // namespace gt_aot::elementary
