// The CPU's elementary functions. They are compiled in `strict` mode, whatever a stencil's is.
#define GT_AOT_DEFINE_PORTABLE_MATH
#include <gt_aot/kernel/portable_math.hpp>

namespace gt_aot::strip {
namespace {

using elementary::Bits;
using elementary::Pair;
using elementary::Pow;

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

template <class T>
struct Logarithms {
  static constexpr int64_t most = 256;

  void take(int64_t count, const Operand<T>& base, int64_t first) {
    if (!base.values) {
      const Pair<T> log = Pow<T>::log_of_base(base.uniform);
      for (int64_t i = 0; i < in_whole_vectors<T>(count); ++i) high[i] = log.high, low[i] = log.low;
      return;
    }
    const T* __restrict__ x = base.values + first;
    for (int64_t i = 0; i < in_whole_vectors<T>(count); ++i) {
      const Pair<T> log = Pow<T>::log_of_base(x[i]);
      high[i] = log.high, low[i] = log.low;
    }
  }

  // Whether any result is left to `unusual`.
  template <class Exponent>
  bool raise(int64_t count, T* __restrict__ results, Exponent exponent) const {
    Bits<T> any_unusual = 0;
    for (int64_t i = 0; i < in_whole_vectors<T>(count); ++i) {
      results[i] = Pow<T>::from_log({high[i], low[i]}, exponent(i));
      any_unusual |= Bits<T>(results[i] != results[i]);
    }
    return any_unusual;
  }

  alignas(64) T high[most], low[most];
};

template <class T>
T at(const Operand<T>& operand, int64_t i) {
  return operand.values ? operand.values[i] : operand.uniform;
}

}  // namespace

template <class T>
void portable_pow(int64_t count, Operand<T> base, std::initializer_list<Power<T>> powers) noexcept {
  if (base.values) pad(base.values, count);
  for (const Power<T>& power : powers)
    if (power.exponent.values) pad(power.exponent.values, count);
  Logarithms<T> logs;
  for (int64_t first = 0; first < count; first += logs.most) {
    const int64_t length = min(count - first, logs.most);
    logs.take(length, base, first);
    for (const Power<T>& power : powers) {
      const Operand<T> y = power.exponent;
      T* const results = power.results + first;
      const bool any_unusual =
          y.values ? logs.raise(length, results, [=](int64_t i) { return y.values[first + i]; })
                   : logs.raise(length, results, [=](int64_t) { return y.uniform; });
      for (int64_t i = 0; any_unusual && i < length; ++i)
        if (results[i] != results[i])
          results[i] = Pow<T>::unusual(at(base, first + i), at(y, first + i));
    }
  }
}

template <class T>
void portable_atan2(int64_t count, T* results, T* y, T* x) noexcept {
  evaluate<elementary::Atan2<T>>(count, results, y, x);
}

#define GT_AOT_UNARY(name, Function)                                 \
  template <class T>                                                 \
  void portable_##name(int64_t count, T* results, T* x) noexcept {   \
    evaluate<elementary::Function<T>>(count, results, x);            \
  }                                                                  \
  template void portable_##name(int64_t, double*, double*) noexcept; \
  template void portable_##name(int64_t, float*, float*) noexcept;
#define GT_AOT_BINARY(T)                                                                     \
  template void portable_pow(int64_t, Operand<T>, std::initializer_list<Power<T>>) noexcept; \
  template void portable_atan2(int64_t, T*, T*, T*) noexcept;

GT_AOT_UNARY_FUNCTIONS(GT_AOT_UNARY)
GT_AOT_BINARY(double)
GT_AOT_BINARY(float)

}  // namespace gt_aot::strip
