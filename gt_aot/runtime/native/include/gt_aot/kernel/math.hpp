// The functions that stencils call, with NumPy's meaning. Integer ones never trap.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define GT_AOT_INLINE __host__ __device__ __forceinline__
#else
#define GT_AOT_INLINE inline __attribute__((always_inline))
#endif

namespace gt_aot {

// Found by argument-dependent lookup for complex numbers.
#define GT_AOT_FROM_STD(name)                  \
  template <class T, class... More>            \
  GT_AOT_INLINE auto name(T x, More... more) { \
    using std::name;                           \
    return name(x, more...);                   \
  }

GT_AOT_FROM_STD(acos)
GT_AOT_FROM_STD(acosh)
GT_AOT_FROM_STD(asin)
GT_AOT_FROM_STD(asinh)
GT_AOT_FROM_STD(atan)
GT_AOT_FROM_STD(atan2)
GT_AOT_FROM_STD(atanh)
GT_AOT_FROM_STD(cbrt)
GT_AOT_FROM_STD(ceil)
GT_AOT_FROM_STD(copysign)
GT_AOT_FROM_STD(cos)
GT_AOT_FROM_STD(cosh)
GT_AOT_FROM_STD(erf)
GT_AOT_FROM_STD(erfc)
GT_AOT_FROM_STD(exp)
GT_AOT_FROM_STD(exp2)
GT_AOT_FROM_STD(expm1)
GT_AOT_FROM_STD(floor)
GT_AOT_FROM_STD(hypot)
GT_AOT_FROM_STD(isfinite)
GT_AOT_FROM_STD(isinf)
GT_AOT_FROM_STD(isnan)
GT_AOT_FROM_STD(lgamma)
GT_AOT_FROM_STD(log)
GT_AOT_FROM_STD(log10)
GT_AOT_FROM_STD(log1p)
GT_AOT_FROM_STD(log2)
GT_AOT_FROM_STD(nextafter)
GT_AOT_FROM_STD(remainder)
GT_AOT_FROM_STD(rint)
GT_AOT_FROM_STD(signbit)
GT_AOT_FROM_STD(sin)
GT_AOT_FROM_STD(sinh)
GT_AOT_FROM_STD(sqrt)
GT_AOT_FROM_STD(tan)
GT_AOT_FROM_STD(tanh)
GT_AOT_FROM_STD(tgamma)
GT_AOT_FROM_STD(trunc)

#undef GT_AOT_FROM_STD

template <class T>
inline constexpr bool is_exact = std::is_integral_v<T>;
template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T>;

template <class T>
GT_AOT_INLINE constexpr T nan() {
  return T(__builtin_nan(""));
}

template <class T>
GT_AOT_INLINE constexpr T infinity() {
  return T(__builtin_huge_val());
}

template <class T>
GT_AOT_INLINE bool is_negative(T x) {
  if constexpr (std::is_unsigned_v<T>)
    return false;
  else
    return x < 0;
}

// With no branch to mispredict, and none that a compiler could move the operands' work behind.
template <class T>
GT_AOT_INLINE T blend(bool condition, T a, T b) {
  // SVE predicates its lanes anyway, and GCC 12 crashes on the masks there.
#if defined(__CUDACC__) || (defined(__ARM_FEATURE_SVE) && !defined(__clang__))
  return condition ? a : b;
#else
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  const Bits mask = -Bits(condition);
  return __builtin_bit_cast(
      T, (__builtin_bit_cast(Bits, a) & mask) | (__builtin_bit_cast(Bits, b) & ~mask));
#endif
}

// A NaN on either side is the result.
template <class T>
GT_AOT_INLINE T min(T a, T b) {
  if constexpr (is_real<T>)
    return blend(a != a, a, a < b ? a : b);
  else
    return a < b ? a : b;
}

template <class T>
GT_AOT_INLINE T max(T a, T b) {
  if constexpr (is_real<T>)
    return blend(a != a, a, a > b ? a : b);
  else
    return a > b ? a : b;
}

// A NaN on one side is passed over.
template <class T>
GT_AOT_INLINE T fmin(T a, T b) {
  return b != b ? a : (a < b ? a : b);
}

template <class T>
GT_AOT_INLINE T fmax(T a, T b) {
  return b != b ? a : (a > b ? a : b);
}

template <class T>
GT_AOT_INLINE auto abs(T x) {
  if constexpr (is_exact<T>)
    return is_negative(x) ? T(0 - x) : x;
  else if constexpr (is_real<T>)
    return std::fabs(x);
  else
    return gt_aot::hypot(x.real(), x.imag());
}

template <class T>
GT_AOT_INLINE auto real(T x) {
  if constexpr (std::is_arithmetic_v<T>)
    return x;
  else
    return x.real();
}

template <class T>
GT_AOT_INLINE auto imag([[maybe_unused]] T x) {
  if constexpr (std::is_arithmetic_v<T>)
    return T(0);
  else
    return x.imag();
}

template <class T>
GT_AOT_INLINE T conj(T x) {
  if constexpr (std::is_arithmetic_v<T>)
    return x;
  else
    return T(x.real(), -x.imag());
}

template <class T>
GT_AOT_INLINE T sign(T x) {
  if constexpr (std::is_arithmetic_v<T>)
    return x != x ? x : T(int(x > 0) - int(is_negative(x)));
  else
    return x == T(0) ? x : x / gt_aot::abs(x);
}

template <class T>
GT_AOT_INLINE T truncated_div(T a, T b) {
  if (b == 0) return 0;
  return is_negative(b) && b == T(-1) ? T(0 - uint64_t(a)) : T(a / b);
}

template <class T>
GT_AOT_INLINE T truncated_mod(T a, T b) {
  if constexpr (is_real<T>)
    return std::fmod(a, b);
  else
    return b == 0 || (is_negative(b) && b == T(-1)) ? T(0) : T(a % b);
}

template <class T>
GT_AOT_INLINE T mod(T a, T b) {
  const T rest = truncated_mod(a, b);
  if constexpr (is_real<T>) {
    if (rest == 0) return std::copysign(T(0), b);
  }
  return rest != 0 && is_negative(rest) != is_negative(b) ? T(rest + b) : rest;
}

template <class T>
GT_AOT_INLINE T floor_div(T a, T b) {
  const T rest = truncated_mod(a, b);
  const bool one_less = rest != 0 && is_negative(rest) != is_negative(b);
  if constexpr (is_exact<T>) {
    return T(truncated_div(a, b) - one_less);
  } else {
    if (b == 0) return a / b;
    const T quotient = (a - rest) / b - one_less;  // whole, but for rounding
    return quotient == 0 ? std::copysign(T(0), a / b) : std::rint(quotient);
  }
}

template <class T>
GT_AOT_INLINE T shift_left(T a, T bits) {
  return uint64_t(bits) < 8 * sizeof(T) ? T(uint64_t(a) << bits) : T(0);
}

template <class T>
GT_AOT_INLINE T shift_right(T a, T bits) {
  return uint64_t(bits) < 8 * sizeof(T) ? T(a >> bits) : T(-int(is_negative(a)));
}

template <class T>
GT_AOT_INLINE T reciprocal(T x) {
  if constexpr (is_exact<T>)
    return truncated_div(T(1), x);
  else
    return T(1) / x;
}

template <int Power, class T>
GT_AOT_INLINE T integer_power([[maybe_unused]] T x) {
  if constexpr (Power < 0)
    return reciprocal(integer_power<-Power>(x));
  else if constexpr (Power == 0)
    return T(1);
  else if constexpr (Power == 1)
    return x;
  else if constexpr (Power % 2)
    return integer_power<Power - 1>(x) * x;
  else
    return integer_power<Power / 2>(T(x * x));
}

template <class T>
GT_AOT_INLINE T pow(T base, T power) {
  if constexpr (is_exact<T>) {
    if (is_negative(power)) return gt_aot::abs(base) == 1 ? (power & 1 ? base : T(1)) : T(0);
    uint64_t result = 1;
    for (uint64_t square = base; power; power >>= 1, square *= square) {
      if (power & 1) result *= square;
    }
    return T(result);
  } else {
    using std::pow;
    return pow(base, power);
  }
}

// For a root that stands for a power. `pow` drops the signs of -0 and -infinity, and `sqrt` does
// not.
template <class T>
GT_AOT_INLINE T base_of_root(T x) {
  return blend(x == -infinity<T>(), infinity<T>(), x + T(0));
}

template <class T>
GT_AOT_INLINE T times_root(T x) {
  return x * std::sqrt(x);
}

template <class T>
GT_AOT_INLINE T gcd(T a, T b) {
  while (b != 0) {
    const T rest = truncated_mod(a, b);
    a = b;
    b = rest;
  }
  return gt_aot::abs(a);
}

template <class T>
GT_AOT_INLINE T lcm(T a, T b) {
  return gt_aot::abs(T(truncated_div(a, gt_aot::gcd(a, b)) * b));
}

template <class T>
GT_AOT_INLINE T round_away(T x) {
  return std::round(x);
}

template <class T>
GT_AOT_INLINE T deg2rad(T x) {
  return x * T(M_PI / 180);
}

template <class T>
GT_AOT_INLINE T rad2deg(T x) {
  return x * T(180 / M_PI);
}

template <class T>
GT_AOT_INLINE T heaviside(T x, T at_zero) {
  return x != x ? x : x == 0 ? at_zero : T(x > 0);
}

template <class T>
GT_AOT_INLINE T ldexp(T x, T power) {
  return std::ldexp(x, int(power));
}

template <class T>
GT_AOT_INLINE T fraction_part(T x) {
  T whole;
  return std::modf(x, &whole);
}

template <class T>
GT_AOT_INLINE T mantissa(T x) {
  int power;
  return std::frexp(x, &power);
}

template <class T>
GT_AOT_INLINE int exponent(T x) {
  int power;
  std::frexp(x, &power);
  return power;
}

// The index counted from `start`. One outside the range becomes its last, with one comparison.
template <class T>
GT_AOT_INLINE T confined(T index, T start, T stop) {
  return T(min<uint64_t>(uint64_t(index) - uint64_t(start), uint64_t(stop - start - 1)));
}

// The same for an index of 32 bits, of which a SIMD register holds twice as many.
template <class T>
GT_AOT_INLINE T confined32(T index, T start, T stop) {
  const auto last = uint32_t(min<T>(stop - start - 1, UINT32_MAX));
  return min<uint32_t>(uint32_t(index) - uint32_t(start), last);
}

// A table's entry counted from 0, or -1 for a skip value.
template <class T>
GT_AOT_INLINE T neighbour(T entry, int64_t base) {
  return T(max<T>(entry, T(base - 1)) - T(base));
}

}  // namespace gt_aot
