// What the CPU's elementary functions share. Each is a unit of its own, since a model calls few of
// them. They are compiled in `strict` mode, whatever a stencil's is.
#pragma once

#include <gt_aot/elementary/functions.hpp>
#include <gt_aot/kernel/portable_math.hpp>

namespace gt_aot::strip {

using elementary::Bits;

#ifdef __AVX512F__
constexpr int vector_bytes = 64;
#else
constexpr int vector_bytes = 32;
#endif
static_assert(vector_bytes <= padding_bytes);

// Whole vectors leave no remainder to scalar code.
template <class T>
GT_AOT_INLINE int64_t in_whole_vectors(int64_t count) {
  constexpr int64_t lanes = vector_bytes / sizeof(T);
  return (count + lanes - 1) & -lanes;
}

template <class T>
GT_AOT_INLINE void pad(T* operand, int64_t count) {
  for (size_t i = 0; i < vector_bytes / sizeof(T); ++i) operand[count + i] = 0.5;
}

// The lane of an unusual argument works on a harmless one, and a second loop puts it right.
template <class Function, class T, class... Array>
GT_AOT_INLINE void evaluate(int64_t count, T* __restrict__ results, Array... x) {
  (pad(x, count), ...);
  Bits<T> any_unusual = 0;
  for (int64_t i = 0; i < in_whole_vectors<T>(count); ++i) {
    const bool is_usual = Function::is_usual(x[i]...);
    results[i] = Function::usual(elementary::harmless(is_usual, x[i], 0.5)...);
    any_unusual |= Bits<T>(!is_usual);
  }
  for (int64_t i = 0; any_unusual && i < count; ++i)
    if (!Function::is_usual(x[i]...)) results[i] = Function::unusual(x[i]...);
}

}  // namespace gt_aot::strip
