// The elementary functions of `math = "portable"`. A GPU kernel holds their code. A CPU kernel
// calls them in the runtime, for one point or for a strip of them.
#pragma once

#include <gt_aot/kernel/math.hpp>
#include <initializer_list>

// clang-format off
#define GT_AOT_UNARY_FUNCTIONS(EACH)                                                             \
  EACH(exp, Exp) EACH(exp2, Exp2) EACH(expm1, Expm1) EACH(sinh, Sinh) EACH(cosh, Cosh)           \
  EACH(tanh, Tanh) EACH(erf, Erf) EACH(log, Log) EACH(log2, Log2) EACH(log10, Log10)             \
  EACH(log1p, Log1p) EACH(cbrt, Cbrt) EACH(sin, Sin) EACH(cos, Cos) EACH(tan, Tan)               \
  EACH(atan, Atan) EACH(asin, Asin) EACH(acos, Acos)
// clang-format on

#ifdef __CUDACC__
#include <gt_aot/elementary/functions.hpp>
#endif

namespace gt_aot {

#ifdef __CUDACC__
#define GT_AOT_AT_POINT(T, name, parameters, ...)                                \
  GT_AOT_INLINE T portable_##name parameters { return elementary::__VA_ARGS__; } \
  namespace out_of_line {                                                        \
  template <class = void>                                                        \
  static __host__ __device__ __noinline__ T portable_##name parameters {         \
    return elementary::__VA_ARGS__;                                              \
  }                                                                              \
  }
#else
// `const` lets a compiler share a call, and does not let it make one that a branch skips.
#define GT_AOT_AT_POINT(T, name, parameters, ...) \
  __attribute__((const)) T portable_##name parameters noexcept;
#endif

#define GT_AOT_UNARY(name, Function)                                                   \
  GT_AOT_AT_POINT(double, name, (double x), at_point<elementary::Function<double>>(x)) \
  GT_AOT_AT_POINT(float, name, (float x), at_point<elementary::Function<float>>(x))
#define GT_AOT_BINARY(T)                                \
  GT_AOT_AT_POINT(T, pow, (T x, T y), Pow<T>::of(x, y)) \
  GT_AOT_AT_POINT(T, atan2, (T y, T x), at_point<elementary::Atan2<T>>(y, x))

GT_AOT_UNARY_FUNCTIONS(GT_AOT_UNARY)
GT_AOT_BINARY(double)
GT_AOT_BINARY(float)

#undef GT_AOT_AT_POINT
#undef GT_AOT_UNARY
#undef GT_AOT_BINARY

// For `count` points. No result shares memory with an operand.
namespace strip {

// Behind each array, operands too, so much may be overwritten.
constexpr int padding_bytes = 64;

// An operand of `pow`: an array, or one value for all points.
template <class T>
struct Operand {
  Operand(T* values) : values(values) {}
  Operand(T uniform) : uniform(uniform) {}

  T* values = nullptr;
  T uniform = 0;
};

template <class T>
struct Power {
  T* results;
  Operand<T> exponent;
};

template <class T>
void portable_pow(int64_t count, Operand<T> base, std::initializer_list<Power<T>> powers) noexcept;
template <class T>
void portable_atan2(int64_t count, T* results, T* y, T* x) noexcept;

#define GT_AOT_UNARY(name, Function) \
  template <class T>                 \
  void portable_##name(int64_t count, T* results, T* x) noexcept;
GT_AOT_UNARY_FUNCTIONS(GT_AOT_UNARY)
#undef GT_AOT_UNARY

}  // namespace strip
}  // namespace gt_aot
