#include "strips.hpp"

namespace gt_aot {

double portable_pow(double x, double y) noexcept { return elementary::Pow<double>::of(x, y); }
float portable_pow(float x, float y) noexcept { return elementary::Pow<float>::of(x, y); }

namespace strip {
namespace {

using elementary::Pair;
using elementary::Pow;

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

template void portable_pow(int64_t, Operand<double>, std::initializer_list<Power<double>>) noexcept;
template void portable_pow(int64_t, Operand<float>, std::initializer_list<Power<float>>) noexcept;

}  // namespace strip
}  // namespace gt_aot
