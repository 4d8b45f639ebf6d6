// pow, as exp(y log x). The logarithm has 12 more bits than its type, since exp magnifies its
// error.
#pragma once

#include <gt_aot/elementary/exponential.hpp>
#include <gt_aot/elementary/logarithm.hpp>

namespace gt_aot::elementary {

template <class T>
GT_AOT_INLINE Pair<T> long_log(Octave<T> x) {
  const auto [u, u_low] = x.u();
  const Pair<T> square = two_product(u, u);
  const T series = long_log_series(square.high), high = fma(square.high, series, twelfth_high<T>);
  const T low = fma(square.high, series, twelfth_high<T> - high) + twelfth_low<T>;
  const Pair<T> tail = square * u * Pair<T>{high, fma(square.low, series, low)};
  const T slope = fma(fma(square.high, T(1) / 15.5f, T(0.25)), square.high, 1);
  return x.natural_total(fast_sum({u, u_low * slope}, tail));
}

// In two steps, so that several powers of one base share the first.
template <class T>
struct Pow {
  // Its high part is NaN where the base is unusual.
  static GT_AOT_INLINE Pair<T> log_of_base(T x) {
    const Pair<T> log = long_log(Octave<T>(x));  // any bits give some octave
    return {blend(is_positive_normal(x), log.high, nan<T>()), log.low};
  }

  // NaN where `unusual` must be asked.
  static GT_AOT_INLINE T from_log(Pair<T> log, T y) {
    const Pair<T> exponent = log * harmless(is_smaller(y, T(0x1p64)), y, nan<T>());
    const bool is_usual = is_smaller(exponent.high, exp_limit<T>);
    const Pair<T> safe = {harmless(is_usual, exponent.high, 0),
                          harmless(is_usual, exponent.low, 0)};
    return blend(is_usual, exp_in_range(safe), nan<T>());
  }

  static GT_AOT_RARE T unusual(T x, T y) {
    if (y == 0 || x == 1) return 1;
    if (x != x || y != y) return nan<T>();
    const T a = std::fabs(x);
    if (!std::signbit(x)) return of_magnitude(a, y);
    if (std::trunc(y) != y)
      return a == 0 || a == infinity<T>() ? of_magnitude(a, y) : domain_error<T>();
    const bool is_odd = 2 * std::trunc(y / 2) != y;
    return is_odd ? -of_magnitude(a, y) : of_magnitude(a, y);
  }

  static GT_AOT_INLINE T of(T x, T y) {
    const T result = from_log(log_of_base(x), y);
    return result == result ? result : unusual(x, y);
  }

 private:
  static GT_AOT_RARE T of_magnitude(T a, T y) {
    if (a == 1) return 1;
    const bool grows = (a > 1) == (y > 0);
    if (a == infinity<T>() || std::fabs(y) == infinity<T>()) return grows ? infinity<T>() : 0;
    if (a == 0) return grows ? pole<T>() : 0;
    if (!is_smaller(y, T(0x1p64))) return grows ? overflow<T>() : 0;
    const Octave<T> octave = is_positive_normal(a) ? Octave<T>(a) : Octave<T>::of_subnormal(a);
    return exp_anywhere(long_log(octave) * y);
  }
};

}  // namespace gt_aot::elementary
