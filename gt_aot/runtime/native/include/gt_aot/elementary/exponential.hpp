// exp, exp2, expm1, sinh, cosh, tanh and erf. They write x as k ln 2 + r (Cody and Waite 1980).
#pragma once

#include <gt_aot/elementary/constants.hpp>

namespace gt_aot::elementary {

// Below this, in magnitude, exp(x) is normal.
template <class T>
inline constexpr T exp_limit = for_type<T>(708, 87);

// The high part of r is exact.
template <class T>
GT_AOT_INLINE Pair<T> rest_after(T k, Pair<T> x) {
  return {fma(-k, ln2_high<T>, x.high), fma(-k, ln2_low<T>, x.low)};
}

template <class T>
GT_AOT_INLINE T exp_of_rest(Pair<T> rest) {
  const T r = rest.rounded();
  const Pair<T> start = fast_two_sum(T(1), rest.high);
  return start.high + fma(r * r, exp_series(r), start.low + rest.low);
}

template <class T>
GT_AOT_INLINE T exp_in_range(Pair<T> x) {
  const Nearest<T> k(x.high, log2_of_e_high<T>);
  return k.scale(exp_of_rest(rest_after(k.value, x)));
}

// x · 2^exponent, which may overflow or be subnormal.
template <class T>
GT_AOT_INLINE T scaled(T x, int exponent) {
  return times(x, power_of_two<T>(exponent / 2)) * power_of_two<T>(exponent - exponent / 2);
}

// exp(x) · 2^shift, for any x but NaN.
template <class T>
GT_AOT_RARE T exp_anywhere(Pair<T> x, int shift = 0) {
  if (!is_smaller(x.high, exp_limit<T> * T(1.25)))
    return x.high < 0 ? 0 : x.high == infinity<T>() ? x.high : overflow<T>();
  const Nearest<T> k(x.high, log2_of_e_high<T>);
  return scaled(exp_of_rest(rest_after(k.value, x)), int(k.value) + shift);
}

template <class T>
GT_AOT_INLINE Pair<T> expm1_pair(T x) {
  const Nearest<T> k(x, log2_of_e_high<T>);
  const Pair<T> r = normalised(rest_after(k.value, {x, 0}));
  const Pair<T> half_square = two_product(r.high, times(r.high, T(0.5)));
  const T tail = fma(2 * half_square.high * r.high, expm1_series(r.high), half_square.low);
  const Pair<T> of_rest =
      fast_sum<T>({r.high, fma(r.low, r.high, r.low)}, {half_square.high, tail});
  const T scale = k.scale(1);
  return normalised(
      fast_sum(two_sum(scale, T(-1)), {times(of_rest.high, scale), of_rest.low * scale}));
}

template <class T>
struct Exp {
  static GT_AOT_INLINE bool is_usual(T x) { return is_smaller(x, exp_limit<T>); }
  static GT_AOT_INLINE T usual(T x) {
    const Nearest<T> k(x, log2_of_e_high<T>);
    const T r = fma(-k.value, ln2_low<T>, fma(-k.value, ln2_high<T>, x));
    return k.scale(fma(fma(exp_series(r), r, 1), r, 1));
  }
  static GT_AOT_INLINE T unusual(T x) { return x != x ? nan<T>() : exp_anywhere<T>({x, 0}); }
};

template <class T>
struct Exp2 {
  static GT_AOT_INLINE T of_rest(T r) { return exp_of_rest(Pair<T>{ln2_high<T>, ln2_low<T>} * r); }

  static GT_AOT_INLINE bool is_usual(T x) { return is_smaller(x, T(exponent_bias<T> - 2)); }
  static GT_AOT_INLINE T usual(T x) {
    const Nearest<T> k(x, 1);
    return k.scale(of_rest(x - k.value));
  }
  static GT_AOT_RARE T unusual(T x) {
    if (!is_smaller(x, T(1.25 * exponent_bias<T>))) return Exp<T>::unusual(x);
    const Nearest<T> k(x, 1);
    return scaled(of_rest(x - k.value), int(k.value));
  }
};

template <class T>
struct Expm1 {
  static GT_AOT_INLINE bool is_usual(T x) { return Exp<T>::is_usual(x); }
  static GT_AOT_INLINE T usual(T x) { return std::copysign(expm1_pair(x).high, x); }
  static GT_AOT_INLINE T unusual(T x) { return x != x ? nan<T>() : Exp<T>::unusual(x) - 1; }
};

template <class T>
struct Cosh {
  static GT_AOT_INLINE bool is_usual(T x) { return Exp<T>::is_usual(x); }
  static GT_AOT_INLINE T usual(T x) {
    const Pair<T> rising = expm1_pair(std::fabs(x)) + T(1);
    return fast_sum(rising, Pair<T>{1, 0} / rising).rounded() / 2;
  }
  static GT_AOT_INLINE T unusual(T x) {
    return x != x ? nan<T>() : exp_anywhere<T>({std::fabs(x), 0}, -1);
  }
};

template <class T>
struct Sinh {
  static GT_AOT_INLINE bool is_usual(T x) { return Exp<T>::is_usual(x); }
  static GT_AOT_INLINE T usual(T x) {
    const Pair<T> growth = expm1_pair(std::fabs(x));
    return std::copysign(fast_sum(growth, growth / (growth + T(1))).rounded() / 2, x);
  }
  static GT_AOT_INLINE T unusual(T x) {
    return x != x ? nan<T>() : std::copysign(Cosh<T>::unusual(x), x);
  }
};

template <class T>
GT_AOT_INLINE T magnitude_up_to(T x, T limit) {
  return harmless(is_smaller(x, limit), std::fabs(x), limit);
}

// The functions that are bounded, and have no other case than NaN.
template <class T>
struct Bounded {
  static GT_AOT_INLINE bool is_usual(T x) { return x == x; }
  static GT_AOT_INLINE T unusual(T) { return nan<T>(); }
};

// By the addition theorem, from t = tanh(r/2) and tanh(k ln 2 / 2) = (2^k - 1) / (2^k + 1).
template <class T>
struct Tanh : Bounded<T> {
  static GT_AOT_INLINE T usual(T x) {
    const T a = magnitude_up_to(x, for_type<T>(19.2, 9.1));
    // k is a little low, for `line`. It stops where 2^k + 1 is last exact, and there a rough t
    // does.
    const Nearest<T> k(magnitude_up_to(a, for_type<T>(18, 8)) - T(0.02), 2 * log2_of_e_high<T>);
    const T high = fma(-k.value, ln2_high<T> / 2, a), h = fma(-k.value, ln2_low<T> / 2, high);
    const T square = h * h, low = fma(h * square, tanh_series(square), k.value * -(ln2_low<T> / 2));
    const auto line = [&](T start, T slope) {  // start - sum is exact
      const T sum = fma(high + low, slope, start);
      return Pair<T>{sum, fma(low, slope, fma(high, slope, start - sum))};
    };
    const T less = k.scale(1) - 1, more = k.scale(1) + 1;
    return std::copysign((line(less, more) / line(more, less)).rounded(), x);
  }
};

template <class T>
struct Erf : Bounded<T> {
  static GT_AOT_INLINE T usual(T x) {
    const T a = magnitude_up_to(x, T(6));
    const T near_zero = fma(a, erf_series(fma(a, a, -0.5)), a);
    const T near_one = fma(-exp_in_range(-two_product(a, a)), erfc_series(a - 1), 1);
    return std::copysign(blend(a < 1, near_zero, near_one), x);
  }
};

}  // namespace gt_aot::elementary
