// atan2, atan, asin and acos. Each is the angle of a point, measured from the nearest of the axes
// and diagonals, where its tangent is at most tan(π/8).
#pragma once

#include <gt_aot/elementary/exponential.hpp>

namespace gt_aot::elementary {

// Of the point (±x, y), from 0 to π. Neither is negative, and they are not both zero.
template <class T>
GT_AOT_INLINE T angle_of(Pair<T> y, Pair<T> x, bool is_left) {
  const bool is_steep = y.high > x.high;
  const Pair<T> small = blend(is_steep, x, y), large = blend(is_steep, y, x), zero = {0, 0};
  const bool is_diagonal = small.high > large.high * T(0.4142);
  const Pair<T> t = fast_sum(blend(is_diagonal, -large, zero), small) /
                    fast_sum(large, blend(is_diagonal, small, zero));
  const T square = t.high * t.high;
  const Pair<T> rest = {t.high,
                        fma(t.high * square, atan_series(square), fma(-square, t.low, t.low))};

  T quarters = blend(is_diagonal, T(0.5), blend(is_steep, T(1), T(0)));
  quarters = blend(is_left, 2 - quarters, quarters);
  const Pair<T> axis = Pair<T>{half_pi_high<T>, half_pi_low<T>} * quarters;
  return fast_sum(axis, blend(is_steep != is_left, -rest, rest)).rounded();
}

template <class T>
GT_AOT_INLINE bool has_sign_bit(T x) {
  return std::make_signed_t<Bits<T>>(bits_of(x)) < 0;
}

template <class T>
struct Atan2 {
  static GT_AOT_INLINE bool is_moderate(T x) {
    return is_between(std::fabs(x), for_type<T>(0x1p-400, 0x1p-50), for_type<T>(0x1p400, 0x1p50));
  }

  static GT_AOT_INLINE bool is_usual(T y, T x) { return int(is_moderate(y)) & is_moderate(x); }
  static GT_AOT_INLINE T usual(T y, T x) {
    return std::copysign(angle_of<T>({std::fabs(y), 0}, {std::fabs(x), 0}, has_sign_bit(x)), y);
  }
  static GT_AOT_RARE T unusual(T y, T x) {
    if (x != x || y != y) return nan<T>();
    T a = std::fabs(y), b = std::fabs(x);
    if (a == 0) b = 1;
    if (a == infinity<T>() || b == infinity<T>()) a = a == infinity<T>(), b = b == infinity<T>();
    if (!has_sign_bit(x) && a < b * T(0x1p-40)) return std::copysign(T(double(a) / b), y);
    const int exponent = int(bits_of(a < b ? b : a) >> fraction_bits<T>) - exponent_bias<T>;
    return usual(std::copysign(scaled(a, -exponent), y), std::copysign(scaled(b, -exponent), x));
  }
};

template <class T>
struct Atan : Bounded<T> {
  static GT_AOT_INLINE T usual(T x) {
    return std::copysign(angle_of<T>({magnitude_up_to(x, T(0x1p60)), 0}, {1, 0}, false), x);
  }
};

template <class T>
struct OnUnitCircle {
  // sqrt(1 - x²)
  static GT_AOT_INLINE Pair<T> other_side(T x) {
    const Pair<T> square = normalised(fast_sum<T>({1, 0}, -two_product(x, x)));
    const T side = root(square.high);
    const T residual = fma(-side, side, square.high) + square.low;
    return {side, residual * inverse(2 * side + least_normal<T>)};
  }

  static GT_AOT_INLINE bool is_usual(T x) { return is_smaller(x, from_bits<T>(bits_of(T(1)) + 1)); }
  static GT_AOT_INLINE T unusual(T x) { return x != x ? nan<T>() : domain_error<T>(); }
};

template <class T>
struct Asin : OnUnitCircle<T> {
  static GT_AOT_INLINE T usual(T x) {
    return std::copysign(angle_of<T>({std::fabs(x), 0}, Asin::other_side(x), false), x);
  }
};

template <class T>
struct Acos : OnUnitCircle<T> {
  static GT_AOT_INLINE T usual(T x) {
    return angle_of<T>(Acos::other_side(x), {std::fabs(x), 0}, has_sign_bit(x));
  }
};

}  // namespace gt_aot::elementary
