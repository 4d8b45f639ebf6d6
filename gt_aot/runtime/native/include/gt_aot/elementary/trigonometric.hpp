// sin, cos and tan. They write x as n π/2 + r: with π/2 in three parts (Cody and Waite 1980), or,
// for a huge x, with as many bits of 2/π as it takes (Payne and Hanek 1983).
#pragma once

#include <gt_aot/elementary/constants.hpp>

namespace gt_aot::elementary {

template <class T>
struct Angle {
  // Of a positive x that is not huge.
  static GT_AOT_INLINE Angle of(T x) {
    const Nearest<T> n(x, two_over_pi<T>);
    const Pair<T> second = two_product(-n.value, half_pi_low<T>);
    const Pair<T> r = two_sum(fma(-n.value, half_pi_high<T>, x), second.high);
    return {{r.high, r.low + fma(-n.value, half_pi_lowest<T>, second.low)}, n.low_bits};
  }

  static GT_AOT_RARE Angle of_huge(double x) {
    using Wide = unsigned __int128;
    constexpr uint64_t hidden_bit = uint64_t(1) << 52;
    const uint64_t significand = (bits_of(x) & (hidden_bit - 1)) | hidden_bit;
    // The bits of 2/π before this one add only whole turns. x is at least 2^-10.
    const int first = int(bits_of(x) >> 52) - 1075 + 62;
    uint64_t window[3];
    for (int n = 0; n < 3; ++n) {
      const int word = first / 64 + n;
      const Wide both = Wide(word_of_two_over_pi(word)) << 64 | word_of_two_over_pi(word + 1);
      window[n] = uint64_t(both >> (64 - first % 64));
    }
    // In units of 2^-126 quarter turns.
    const Wide turned = (Wide(significand * window[0]) << 64) + Wide(significand) * window[1] +
                        (Wide(significand) * window[2] >> 64);
    const Wide fraction = turned << 2;
    const bool is_negative = fraction >> 127;
    const Wide size = is_negative ? -fraction : fraction;
    const auto part = [&](int from) { return double(uint64_t(size >> from) & ((1ull << 43) - 1)); };
    const Pair<double> quarters =
        normalised(two_sum(part(86) * 0x1p-42, part(43) * 0x1p-85) + part(0) * 0x1p-128);
    const Pair<double> r = quarters * Pair<double>{half_pi_high<double>, half_pi_low<double>};
    const Pair<T> rest = {T(r.high), T((r.high - T(r.high)) + r.low)};
    return {is_negative ? -rest : rest, Bits<T>(turned >> 126) + is_negative};
  }

  GT_AOT_INLINE Pair<T> sin_of_rest() const {
    const Pair<T> square = two_product(r.high, r.high), cube = square * r.high;
    const T series = sin_series(square.high);
    const T small = fma(cube.low, series, fma(square.high * r.low, -0.5, r.low));
    return {r.high, fma(cube.high, series, small)};
  }

  GT_AOT_INLINE Pair<T> cos_of_rest() const {
    const Pair<T> square = two_product(r.high, r.high);
    const Pair<T> start = fast_two_sum(T(1), square.high * T(-0.5));
    const T small = fma(-r.high, r.low, fma(square.low, -0.5, start.low));
    return {start.high, fma(square.high * square.high, cos_series(square.high), small)};
  }

  // Of this angle and so many more quarter turns.
  GT_AOT_INLINE T sin(int more) const {
    const Bits<T> n = quarter_turns + more;
    const T size = blend(n & 1, cos_of_rest().rounded(), sin_of_rest().rounded());
    return with_sign_flipped_by(size, from_bits<T>(n << (8 * sizeof(T) - 2)));
  }

  Pair<T> r;
  Bits<T> quarter_turns;  // only its last two bits count
};

template <class T, class Function>
struct Periodic {
  static GT_AOT_INLINE bool is_usual(T x) { return is_smaller(x, for_type<T>(0x1p30, 0x1p14)); }
  static GT_AOT_INLINE T usual(T x) { return Function::of(Angle<T>::of(std::fabs(x)), x); }
  static GT_AOT_RARE T unusual(T x) {
    if (x != x) return nan<T>();
    if (std::fabs(x) == infinity<T>()) return domain_error<T>();
    return Function::of(Angle<T>::of_huge(std::fabs(x)), x);
  }
};

template <class T>
struct Sin : Periodic<T, Sin<T>> {
  static GT_AOT_INLINE T of(Angle<T> size, T x) { return with_sign_flipped_by(size.sin(0), x); }
};

template <class T>
struct Cos : Periodic<T, Cos<T>> {
  static GT_AOT_INLINE T of(Angle<T> size, T) { return size.sin(1); }
};

template <class T>
struct Tan : Periodic<T, Tan<T>> {
  static GT_AOT_INLINE T of(Angle<T> size, T x) {
    const Pair<T> sin = normalised(size.sin_of_rest()), cos = normalised(size.cos_of_rest());
    const bool is_odd = size.quarter_turns & 1;
    return with_sign_flipped_by((blend(is_odd, -cos, sin) / blend(is_odd, sin, cos)).rounded(), x);
  }
};

}  // namespace gt_aot::elementary
