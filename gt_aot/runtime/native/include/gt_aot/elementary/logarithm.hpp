// log, log2, log10, log1p and cbrt. They write x as 2^e (1 + f), with 1 + f between √½ and √2.
// Then log(1 + f) is 2 atanh(u/2), where u = f / (1 + f/2).
#pragma once

#include <gt_aot/elementary/constants.hpp>

namespace gt_aot::elementary {

// A subnormal times 2 to this power is normal. It is a multiple of 3, for cbrt.
template <class T>
inline constexpr int subnormal_shift = sizeof(T) == 8 ? 54 : 27;

template <class T>
struct Octave {
  // Of a positive normal x, divided by 2^shift.
  GT_AOT_INLINE explicit Octave(T x, int shift = 0) {
    constexpr Bits<T> fraction = (Bits<T>(1) << fraction_bits<T>)-1;
    const T whole = power_of_two<T>(fraction_bits<T>);  // AVX2 cannot convert a 64-bit integer
    const Bits<T> moved = bits_of(x) + (bits_of(T(1)) - bits_of(sqrt_half<T>));
    e = from_bits<T>(moved >> fraction_bits<T> | bits_of(whole)) -
        (whole + T(exponent_bias<T> + shift));
    f = from_bits<T>((moved & fraction) + bits_of(sqrt_half<T>)) - 1;
  }

  static GT_AOT_INLINE Octave of_subnormal(T x) {
    const T tiny = harmless(is_smaller(x, least_normal<T>), x, 0);
    return Octave(tiny * power_of_two<T>(subnormal_shift<T>), subnormal_shift<T>);
  }

  GT_AOT_INLINE Pair<T> u() const {
    const T half = times(f, T(0.5)), factor = inverse(half + 1), high = times(f, factor);
    return {high, fma(-high, half, f - high) * factor};
  }

  // log(1 + f), to a twentieth of a rounding.
  GT_AOT_INLINE Pair<T> log_of_fraction() const {
    const auto [high, low] = u();
    const T square = high * high;
    return {high, fma(square * high, log_series(square), low)};
  }

  // e · per_octave + fraction. The high part of `per_octave` is short, so that product is exact.
  GT_AOT_INLINE Pair<T> total(Pair<T> per_octave, Pair<T> fraction) const {
    const Pair<T> sum = fast_two_sum(e * per_octave.high, fraction.high);
    return {sum.high, sum.low + fma(e, per_octave.low, fraction.low)};
  }

  GT_AOT_INLINE Pair<T> natural_total(Pair<T> fraction) const {
    return total({short_ln2_high<T>, short_ln2_low<T>}, fraction);
  }

  T e, f;
};

template <class T, class Base>
struct Logarithm {
  static GT_AOT_INLINE bool is_usual(T x) { return is_positive_normal(x); }
  static GT_AOT_INLINE T usual(T x) { return Base::of(Octave<T>(x)); }
  static GT_AOT_RARE T unusual(T x) {
    if (x != x) return nan<T>();
    if (x == 0) return -pole<T>();
    if (x < 0) return domain_error<T>();
    return x == infinity<T>() ? x : Base::of(Octave<T>::of_subnormal(x));
  }
};

template <class T>
struct Log : Logarithm<T, Log<T>> {
  // As f - f²/2 and a rest, which is small enough to need no low part of u.
  static GT_AOT_INLINE T of(Octave<T> x) {
    const T half = x.f * T(0.5), u = x.f * inverse(half + 1), square = u * u;
    const T rest = fma(u, fma(square, log_series(square), half * half), x.e * short_ln2_low<T>);
    return fma(x.e, short_ln2_high<T>, x.f + fma(-half, x.f, rest));
  }
};

template <class T>
struct Log2 : Logarithm<T, Log2<T>> {
  static GT_AOT_INLINE T of(Octave<T> x) {
    const Pair<T> factor = {log2_of_e_high<T>, log2_of_e_low<T>};
    return x.total({1, 0}, x.log_of_fraction() * factor).rounded();
  }
};

template <class T>
struct Log10 : Logarithm<T, Log10<T>> {
  static GT_AOT_INLINE T of(Octave<T> x) {
    const Pair<T> per_octave = {short_log10_of_2_high<T>, short_log10_of_2_low<T>};
    const Pair<T> factor = {log10_of_e_high<T>, log10_of_e_low<T>};
    return x.total(per_octave, x.log_of_fraction() * factor).rounded();
  }
};

template <class T>
struct Log1p {
  static GT_AOT_INLINE bool is_usual(T x) { return is_positive_normal(x + 1); }
  static GT_AOT_INLINE T usual(T x) {
    const Pair<T> sum = two_sum(T(1), x);
    Octave<T> octave(sum.high);
    const bool is_small = octave.e == 0;
    octave.f = blend(is_small, x, octave.f);
    const Pair<T> log = octave.natural_total(octave.log_of_fraction());
    const T lost = blend(is_small, T(0), sum.low) * inverse(sum.high);
    return std::copysign(log.high + (log.low + lost), x);
  }
  static GT_AOT_INLINE T unusual(T x) { return Log<T>::unusual(x + 1); }
};

// Halley's step on the inverse of the root, then Newton's on the root, with an exact residual.
template <class T>
struct Cbrt {
  static GT_AOT_INLINE T of(Octave<T> x) {
    const Nearest<T> third(x.e - 1, T(1) / 3);
    const T a = Nearest<T>(fma(third.value, -3, x.e), 1).scale(x.f + 1);
    T t = inverse_cbrt_series(a - 4);
    const T miss = fma(-a * t, t * t, 1);
    t = fma(t * miss, fma(miss, T(2) / 9, T(1) / 3), t);
    const T rough = times(a, t * t);
    const Pair<T> square = two_product(rough, rough);
    const T residual = fma(-square.low, rough, fma(-square.high, rough, a));
    return third.scale(fma(residual, t * t * (T(1) / 3), rough));
  }

  static GT_AOT_INLINE bool is_usual(T x) { return is_positive_normal(std::fabs(x)); }
  static GT_AOT_INLINE T usual(T x) { return std::copysign(of(Octave<T>(std::fabs(x))), x); }
  static GT_AOT_RARE T unusual(T x) {
    if (x != x) return nan<T>();
    if (x == 0 || std::fabs(x) == infinity<T>()) return x;
    return std::copysign(of(Octave<T>::of_subnormal(std::fabs(x))), x);
  }
};

}  // namespace gt_aot::elementary
