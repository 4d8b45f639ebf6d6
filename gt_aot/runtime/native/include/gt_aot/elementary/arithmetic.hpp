// What the elementary functions are made of: operations that IEEE 754 defines to the last bit.
//
// Each function is a class. `usual` has no branch, so that it vectorises, and serves the arguments
// for which `is_usual` holds. `unusual` serves the rest: NaN, infinities, and the ends of the
// range.
#pragma once

#include <cstring>
#include <gt_aot/kernel/math.hpp>

#ifdef __CUDACC__
#define GT_AOT_RARE __host__ __device__ __noinline__
#else
#define GT_AOT_RARE __attribute__((noinline))
#endif

namespace gt_aot::elementary {

template <class T>
GT_AOT_INLINE constexpr T for_type(double wide, double narrow) {
  return T(sizeof(T) == 8 ? wide : narrow);
}

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
template <class T>
inline constexpr int fraction_bits = sizeof(T) == 8 ? 52 : 23;
template <class T>
inline constexpr int exponent_bias = sizeof(T) == 8 ? 1023 : 127;
template <class T>
inline constexpr Bits<T> sign_bit = Bits<T>(1) << (8 * sizeof(T) - 1);
template <class T>
inline constexpr T least_normal = for_type<T>(0x1p-1022, 0x1p-126);

template <class T>
GT_AOT_INLINE Bits<T> bits_of(T x) {
  Bits<T> bits;
  memcpy(&bits, &x, sizeof x);
  return bits;
}

template <class T>
GT_AOT_INLINE T from_bits(Bits<T> bits) {
  T x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

// These tests compare bits, since `<` would raise "invalid" on a NaN.
template <class T>
GT_AOT_INLINE bool is_smaller(T x, T positive_limit) {
  using Signed = std::make_signed_t<Bits<T>>;
  return Signed(bits_of(x) & ~sign_bit<T>) < Signed(bits_of(positive_limit));
}

// From `low`, which is positive, to just below `high`.
template <class T>
GT_AOT_INLINE bool is_between(T x, T low, T high) {
  return bits_of(x) - bits_of(low) < bits_of(high) - bits_of(low);
}

template <class T>
GT_AOT_INLINE bool is_positive_normal(T x) {
  return is_between(x, least_normal<T>, infinity<T>());
}

template <class T>
GT_AOT_INLINE T with_sign_flipped_by(T x, T other) {
  return from_bits<T>(bits_of(x) ^ (bits_of(other) & sign_bit<T>));
}

// `x` where it is safe to work on, and else a stand-in. Clang would see through a plain selection,
// and work on both.
template <class T>
GT_AOT_INLINE T harmless(bool is_safe, T x, std::type_identity_t<T> stand_in) {
#if defined(__clang__) && !defined(__CUDACC__)
  Bits<T> ones = ~Bits<T>(0);
  asm("" : "+r"(ones));
  const Bits<T> mask = -Bits<T>(is_safe) & ones;
  return from_bits<T>(((bits_of(x) ^ bits_of(stand_in)) & mask) ^ bits_of(stand_in));
#else
  return gt_aot::blend(is_safe, x, stand_in);
#endif
}

// On the GPU, this code is compiled with a stencil's flags. These three ignore `fp-mode`.
#ifdef __CUDA_ARCH__
GT_AOT_INLINE double times(double a, double b) { return __dmul_rn(a, b); }
GT_AOT_INLINE float times(float a, float b) { return __fmul_rn(a, b); }
GT_AOT_INLINE double inverse(double x) { return __drcp_rn(x); }
GT_AOT_INLINE float inverse(float x) { return __frcp_rn(x); }
GT_AOT_INLINE double root(double x) { return __dsqrt_rn(x); }
GT_AOT_INLINE float root(float x) { return __fsqrt_rn(x); }
#else
template <class T>
GT_AOT_INLINE T times(T a, T b) {
  return a * b;
}
template <class T>
GT_AOT_INLINE T inverse(T x) {
  return 1 / x;
}
template <class T>
GT_AOT_INLINE T root(T x) {
  return std::sqrt(x);
}
#endif

template <class T>
GT_AOT_INLINE T fma(T a, std::type_identity_t<T> b, std::type_identity_t<T> c) {
  return std::fma(a, b, c);
}

// Raises the exception that the division does, as C's functions would, and gives `result`.
// Machines differ in the NaN that their own arithmetic makes.
template <class T>
GT_AOT_INLINE T raising([[maybe_unused]] T dividend, [[maybe_unused]] T divisor, T result) {
#ifndef __CUDA_ARCH__
  volatile T quotient = dividend;
  quotient = quotient / divisor;
#endif
  return result;
}

template <class T>
GT_AOT_INLINE T domain_error() {
  return raising(T(0), T(0), nan<T>());
}

template <class T>
GT_AOT_INLINE T pole() {
  return raising(T(1), T(0), infinity<T>());
}

template <class T>
GT_AOT_INLINE T overflow() {
  return raising(T(16), least_normal<T>, infinity<T>());
}

template <class T>
GT_AOT_INLINE T every_other_term(T, T first) {
  return first;
}

template <class T, class... More>
GT_AOT_INLINE T every_other_term([[maybe_unused]] T square, T first, T, More... more) {
  if constexpr (sizeof...(more) == 0)
    return first;
  else
    return fma(every_other_term(square, more...), square, first);
}

// Horner's rule on the odd and the even terms side by side, which halves the wait.
template <class T, class... More>
GT_AOT_INLINE T polynomial(T x, T constant, T linear, More... more) {
  const T square = x * x;
  const T odd = every_other_term(square, linear, more...), even = every_other_term(square, more...);
  return fma(fma(even, x, odd), x, constant);
}

// The whole number nearest to a product, which must be far below 2^fraction_bits.
template <class T>
struct Nearest {
  GT_AOT_INLINE Nearest(T x, T factor) {
    const T shift = for_type<T>(0x1.8p52, 0x1.8p23), shifted = fma(x, factor, shift);
    value = shifted - shift;
    low_bits = bits_of(shifted);
  }

  // x · 2^value, where that and x are normal.
  GT_AOT_INLINE T scale(T x) const {
    return from_bits<T>(bits_of(x) + (low_bits << fraction_bits<T>));
  }

  T value;
  Bits<T> low_bits;  // of the number, in two's complement
};

template <class T>
GT_AOT_INLINE T power_of_two(int exponent) {
  return from_bits<T>(Bits<T>(exponent + exponent_bias<T>) << fraction_bits<T>);
}

// An unevaluated sum, with about twice the precision (Dekker 1971).
template <class T>
struct Pair {
  GT_AOT_INLINE T rounded() const { return high + low; }
  GT_AOT_INLINE Pair operator-() const { return {-high, -low}; }

  T high, low;
};

template <class T>
GT_AOT_INLINE Pair<T> blend(bool condition, Pair<T> a, Pair<T> b) {
  return {gt_aot::blend(condition, a.high, b.high), gt_aot::blend(condition, a.low, b.low)};
}
using gt_aot::blend;

// Exact if `larger` is the larger in magnitude, or zero.
template <class T>
GT_AOT_INLINE Pair<T> fast_two_sum(T larger, T smaller) {
  const T sum = larger + smaller;
  return {sum, (larger - sum) + smaller};
}

template <class T>
GT_AOT_INLINE Pair<T> two_sum(T a, T b) {
  const T sum = a + b, from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

template <class T>
GT_AOT_INLINE Pair<T> two_product(T a, T b) {
  const T product = times(a, b);
  return {product, fma(a, b, -product)};
}

template <class T>
GT_AOT_INLINE Pair<T> fast_sum(Pair<T> larger, Pair<T> smaller) {
  const Pair<T> sum = fast_two_sum(larger.high, smaller.high);
  return {sum.high, sum.low + (larger.low + smaller.low)};
}

template <class T>
GT_AOT_INLINE Pair<T> operator+(Pair<T> a, T b) {
  const Pair<T> sum = two_sum(a.high, b);
  return {sum.high, sum.low + a.low};
}

template <class T>
GT_AOT_INLINE Pair<T> operator*(Pair<T> a, T b) {
  const Pair<T> product = two_product(a.high, b);
  return {product.high, fma(a.low, b, product.low)};
}

template <class T>
GT_AOT_INLINE Pair<T> operator*(Pair<T> a, Pair<T> b) {
  const Pair<T> product = a * b.high;
  return {product.high, fma(a.high, b.low, product.low)};
}

// The low part of the divisor must be no more than a few roundings of its high part.
template <class T>
GT_AOT_INLINE Pair<T> operator/(Pair<T> a, Pair<T> b) {
  const T factor = inverse(b.high), quotient = times(a.high, factor);
  return {quotient, fma(-quotient, b.low, fma(-quotient, b.high, a.high) + a.low) * factor};
}

template <class T>
GT_AOT_INLINE Pair<T> normalised(Pair<T> a) {
  return fast_two_sum(a.high, a.low);
}

}  // namespace gt_aot::elementary
