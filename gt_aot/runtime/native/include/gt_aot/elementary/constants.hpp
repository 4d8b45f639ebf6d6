// Written by tools/derive_coefficients.py.
// clang-format off
#pragma once

#include <gt_aot/elementary/arithmetic.hpp>

namespace gt_aot::elementary {

template <class T>
inline constexpr T ln2_high = for_type<T>(0x1.62e42fefa39efp-1, 0x1.62e43p-1f);
template <class T>
inline constexpr T ln2_low = for_type<T>(0x1.abc9e3b39803fp-56, -0x1.05c61p-29f);
template <class T>
inline constexpr T short_ln2_high = for_type<T>(0x1.62e42fefa38p-1, 0x1.62e4p-1f);
template <class T>
inline constexpr T short_ln2_low = for_type<T>(0x1.ef35793c7673p-45, 0x1.7f7d1cp-20f);
template <class T>
inline constexpr T short_log10_of_2_high = for_type<T>(0x1.34413509f78p-2, 0x1.3442p-2f);
template <class T>
inline constexpr T short_log10_of_2_low = for_type<T>(0x1.fef311f12b358p-46, -0x1.95ec1p-19f);
template <class T>
inline constexpr T log2_of_e_high = for_type<T>(0x1.71547652b82fep+0, 0x1.715476p+0f);
template <class T>
inline constexpr T log2_of_e_low = for_type<T>(0x1.777d0ffda0d24p-56, 0x1.4ae0cp-26f);
template <class T>
inline constexpr T log10_of_e_high = for_type<T>(0x1.bcb7b1526e50ep-2, 0x1.bcb7b2p-2f);
template <class T>
inline constexpr T log10_of_e_low = for_type<T>(0x1.95355baaafad3p-57, -0x1.5b235ep-27f);
template <class T>
inline constexpr T twelfth_high = for_type<T>(0x1.5555555555555p-4, 0x1.555556p-4f);
template <class T>
inline constexpr T twelfth_low = for_type<T>(0x1.5555555555555p-58, -0x1.555556p-29f);
template <class T>
inline constexpr T half_pi_high = for_type<T>(0x1.921fb54442d18p+0, 0x1.921fb6p+0f);
template <class T>
inline constexpr T half_pi_low = for_type<T>(0x1.1a62633145c07p-54, -0x1.777a5cp-25f);
template <class T>
inline constexpr T half_pi_lowest = for_type<T>(-0x1.f1976b7ed8fbcp-110, -0x1.ee59dap-50f);
template <class T>
inline constexpr T two_over_pi = for_type<T>(0x1.45f306dc9c883p-1, 0x1.45f306p-1f);
template <class T>
inline constexpr T sqrt_half = for_type<T>(0x1.6a09e667f3bcdp-1, 0x1.6a09e6p-1f);

// exp(x) = 1 + x + x² S(x), where S takes -0.348 to 0.348.
GT_AOT_INLINE double exp_series(double x) {
  return polynomial(x,
      0x1.000000000000cp-1, 0x1.5555555555511p-3, 0x1.555555554fda4p-5,
      0x1.11111111220abp-7, 0x1.6c16c1862dbeap-10, 0x1.a01a01491ecb2p-13,
      0x1.a019952ac4bd3p-16, 0x1.71dee02995248p-19, 0x1.28b19a9fefdp-22,
      0x1.adee2f0228bb7p-26);
}
GT_AOT_INLINE float exp_series(float x) {
  return polynomial(x,
      0x1.fffff8p-2f, 0x1.55548cp-3f, 0x1.555b94p-5f,
      0x1.123d84p-7f, 0x1.685aa6p-10f);
}

// exp(x) = 1 + x + x²/2 + x³ S(x), where S takes -0.348 to 0.348.
GT_AOT_INLINE double expm1_series(double x) {
  return polynomial(x,
      0x1.5555555555559p-3, 0x1.5555555555557p-5, 0x1.111111110f60fp-7,
      0x1.6c16c16c15751p-10, 0x1.a01a01b032ef8p-13, 0x1.a01a01ab2fc0ap-16,
      0x1.71ddf7709ecc2p-19, 0x1.27e4d0eb0d405p-22, 0x1.af607a54762bcp-26,
      0x1.1f849647bdab9p-29);
}
GT_AOT_INLINE float expm1_series(float x) {
  return polynomial(x,
      0x1.555556p-3f, 0x1.5554eep-5f, 0x1.110fe2p-7f,
      0x1.6d4644p-10f, 0x1.a28eaap-13f);
}

// tanh(x) = x + x³ S(x²), where S takes 0 to 0.0376.
GT_AOT_INLINE double tanh_series(double x) {
  return polynomial(x,
      -0x1.55555555552fep-2, 0x1.111111107b694p-3, -0x1.ba1ba02976754p-5,
      0x1.664e511026fecp-6, -0x1.2220abb6a91fp-7, 0x1.bec67dea73908p-9);
}
GT_AOT_INLINE float tanh_series(float x) {
  return polynomial(x,
      -0x1.555556p-2f, 0x1.1111b4p-3f, -0x1.ba6b9ep-5f,
      0x1.66a152p-6f);
}

// 2 atanh(u/2) = u + u³ S(u²), where S takes 0 to 0.1178.
GT_AOT_INLINE double log_series(double x) {
  return polynomial(x,
      0x1.5555555555594p-4, 0x1.999999997f6eep-7, 0x1.24924942423edp-9,
      0x1.c71c51ceeacd2p-12, 0x1.746649e261b8dp-14, 0x1.39a0b1c03dbcbp-16,
      0x1.2f0f4cbb2f684p-18);
}
GT_AOT_INLINE float log_series(float x) {
  return polynomial(x,
      0x1.55557ap-4f, 0x1.995ed6p-7f, 0x1.31e09ep-9f);
}

// 2 atanh(u/2) = u + u³/12 + u⁵ S(u²), where S takes 0 to 0.1178.
GT_AOT_INLINE double long_log_series(double x) {
  return polynomial(x,
      0x1.9999999999995p-7, 0x1.2492492493151p-9, 0x1.c71c71c564101p-12,
      0x1.745d183e0e09dp-14, 0x1.3b135ff4cb9c2p-16, 0x1.1121147bebf8cp-18,
      0x1.de25cfab065d9p-21, 0x1.eb7900133b211p-23);
}
GT_AOT_INLINE float long_log_series(float x) {
  return polynomial(x,
      0x1.999a02p-7f, 0x1.2451d2p-9f, 0x1.dfbdbp-12f);
}

// 1 / cbrt(x + 4) = S(x), roughly, where S takes -3.3 to 1.7.
GT_AOT_INLINE double inverse_cbrt_series(double x) {
  return polynomial(x,
      0x1.4283c83e2c1p-1, -0x1.ad97b80b30f9p-5, 0x1.2c818482509fap-7,
      -0x1.e7a982f16bd6bp-10, -0x1.e83907b8bbd2p-13, -0x1.67c715b60917p-16,
      0x1.34d38b0885d88p-12, 0x1.920b64c0836e3p-16, -0x1.61db42fdf681p-15,
      -0x1.62b2d166c4e1ap-17);
}
GT_AOT_INLINE float inverse_cbrt_series(float x) {
  return polynomial(x,
      0x1.423a8cp-1f, -0x1.c5299p-5f, 0x1.6924e8p-7f,
      0x1.17e746p-10f, -0x1.b9fc7ap-12f, -0x1.73e07ep-11f);
}

// sin(x) = x + x³ S(x²), where S takes 0 to 0.622.
GT_AOT_INLINE double sin_series(double x) {
  return polynomial(x,
      -0x1.5555555555555p-3, 0x1.111111111108ap-7, -0x1.a01a01a006a44p-13,
      0x1.71de3a3fdc09ep-19, -0x1.ae643d031094dp-26, 0x1.6114879240c58p-33,
      -0x1.a55313e325e2p-41);
}
GT_AOT_INLINE float sin_series(float x) {
  return polynomial(x,
      -0x1.555556p-3f, 0x1.111166p-7f, -0x1.a04a5p-13f,
      0x1.78521cp-19f);
}

// cos(x) = 1 - x²/2 + x⁴ S(x²), where S takes 0 to 0.622.
GT_AOT_INLINE double cos_series(double x) {
  return polynomial(x,
      0x1.555555555554bp-5, -0x1.6c16c16c15015p-10, 0x1.a01a019c8e3f2p-16,
      -0x1.27e4f7effcc3cp-22, 0x1.1ee9da05ce8dep-29, -0x1.8fa5362c1eba9p-37);
}
GT_AOT_INLINE float cos_series(float x) {
  return polynomial(x,
      0x1.55554ap-5f, -0x1.6c0c26p-10f, 0x1.99e6dcp-16f);
}

// atan(x) = x + x³ S(x²), where S takes 0 to 0.172.
GT_AOT_INLINE double atan_series(double x) {
  return polynomial(x,
      -0x1.555555555553bp-2, 0x1.999999999547fp-3, -0x1.2492492296b1cp-3,
      0x1.c71c70ddacf8ap-4, -0x1.745cf7f4718c8p-4, 0x1.3b110971cfd1dp-4,
      -0x1.10eb0a08832afp-4, 0x1.df058e3e08e89p-5, -0x1.9ca7722ccf3bcp-5,
      0x1.3768d43d01a6ep-5, -0x1.247e14c57f957p-6);
}
GT_AOT_INLINE float atan_series(float x) {
  return polynomial(x,
      -0x1.555548p-2f, 0x1.999124p-3f, -0x1.23add8p-3f,
      0x1.b18af4p-4f, -0x1.f025e2p-5f);
}

// erf(x) = x + x S(x² - ½), where S takes -0.5 to 0.5.
GT_AOT_INLINE double erf_series(double x) {
  return polynomial(x,
      -0x1.1ae14dc34815ap-5, -0x1.1fd16292151fdp-2, 0x1.454368017b049p-4,
      -0x1.2b902b7b2f3dfp-6, 0x1.c82aa249dd8f2p-9, -0x1.263991b7d2c87p-11,
      0x1.486638bf7f0a4p-14, -0x1.429e9446b2793p-17, 0x1.1ad5e937bda8bp-20,
      -0x1.bf8c7d6449fc9p-24, 0x1.42961eb407622p-27, -0x1.ad313b651cd44p-31,
      0x1.01631a0e99af4p-34);
}
GT_AOT_INLINE float erf_series(float x) {
  return polynomial(x,
      -0x1.1ae14ep-5f, -0x1.1fd164p-2f, 0x1.45436cp-4f,
      -0x1.2b8db2p-6f, 0x1.c8254p-9f, -0x1.2887e6p-11f,
      0x1.4b5166p-14f);
}

// erfc(x) = exp(-x²) S(x - 1), where S takes 0 to 5.
GT_AOT_INLINE double erfc_series(double x) {
  return polynomial(x,
      0x1.b5d8780f956b2p-2, -0x1.17c4e3f17c01dp-2, 0x1.3c27283c30e6cp-3,
      -0x1.44837f88986bcp-4, 0x1.33cad0e24f31dp-5, -0x1.10fcf0c76b2fep-6,
      0x1.c8cb7f3e070a9p-8, -0x1.6af1aa4e57bf6p-9, 0x1.134dedd12ac23p-10,
      -0x1.90595656c8d49p-12, 0x1.17c0850200474p-13, -0x1.77a0e1382af4ap-15,
      0x1.e1be3d0914cf4p-17, -0x1.22ba08aec9beep-18, 0x1.41f189d960297p-20,
      -0x1.3bf13b13d08bdp-22, 0x1.07bac5cc65b4fp-24, -0x1.659ba70ce2fb5p-27,
      0x1.74e4921d7b6b9p-30, -0x1.15a51b52ae7ffp-33, 0x1.04d26568a5bep-37,
      -0x1.ce0ef0e171295p-43);
}
GT_AOT_INLINE float erfc_series(float x) {
  return polynomial(x,
      0x1.b5d878p-2f, -0x1.17c4d8p-2f, 0x1.3c249ep-3f,
      -0x1.445166p-4f, 0x1.31e964p-5f, -0x1.06daa4p-6f,
      0x1.868a7ap-8f, -0x1.c1d08p-10f, 0x1.5198e8p-12f,
      -0x1.d9cf7ep-16f);
}

// 64 bits of 2/π. Word 0 is the one before the binary point.
GT_AOT_INLINE uint64_t word_of_two_over_pi(int number) {
  static constexpr uint64_t words[] = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
      0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
      0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
      0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
  };
  return words[number];
}

}  // namespace gt_aot::elementary
