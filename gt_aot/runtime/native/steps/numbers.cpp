#include "numbers.hpp"

#include <algorithm>
#include <cmath>

#include "failure.hpp"

namespace gt_aot::steps {
namespace {

using api::DTYPES;

bool is_unsigned(int dtype) { return dtype >= GT_AOT_UINT8 && dtype <= GT_AOT_UINT64; }
int family_of(int dtype) { return dtype == GT_AOT_BOOL ? 0 : is_real(dtype) ? 2 : 1; }
bool is_comparison(Code code) { return code >= Code::eq && code <= Code::ge; }

[[noreturn]] void undefined(const char* cause) { give_up(cause); }

Value checked(int64_t integer, int dtype, bool is_weak) {
  if (!fits(integer, dtype)) give_up(formatted("a number does not fit %s", DTYPES[dtype].name));
  return whole_number(integer, dtype, is_weak);
}

int64_t truncated(double real) {
  if (!std::isless(std::fabs(real), 0x1p63)) undefined("a number does not fit a 64-bit integer");
  return int64_t(real);
}

template <class T>
bool compare(Code code, T a, T b) {
  switch (code) {
    case Code::eq:
      return a == b;
    case Code::ne:
      return a != b;
    case Code::lt:
      return a == a && b == b && a < b;
    case Code::le:
      return a == a && b == b && a <= b;
    default:
      return compare(code == Code::gt ? Code::lt : Code::le, b, a);
  }
}

int64_t integer_power(int64_t base, int64_t exponent) {
  int64_t result = 1;
  for (; exponent; exponent >>= 1) {
    if ((exponent & 1 && __builtin_mul_overflow(result, base, &result)) ||
        (exponent > 1 && __builtin_mul_overflow(base, base, &base))) {
      undefined("a power does not fit a 64-bit integer");
    }
  }
  return result;
}

int64_t on_integers(Code code, int64_t a, int64_t b) {
  int64_t result = 0;
  bool overflows = false;
  switch (code) {
    case Code::add:
      overflows = __builtin_add_overflow(a, b, &result);
      break;
    case Code::sub:
      overflows = __builtin_sub_overflow(a, b, &result);
      break;
    case Code::mul:
      overflows = __builtin_mul_overflow(a, b, &result);
      break;
    case Code::floordiv:
    case Code::mod: {
      if (b == 0) undefined("it divides by zero");
      if (b == -1) return code == Code::mod ? 0 : on_integers(Code::sub, 0, a);
      const bool rounds_up = a % b != 0 && (a < 0) != (b < 0);
      return code == Code::mod ? a % b + (rounds_up ? b : 0) : a / b - rounds_up;
    }
    case Code::pow:
      if (b < 0) undefined("an integer of NumPy's has a negative exponent");
      return integer_power(a, b);
    case Code::and_:
      return a & b;
    case Code::or_:
      return a | b;
    case Code::xor_:
      return a ^ b;
    case Code::lshift:
      return on_integers(Code::mul, a, on_integers(Code::pow, 2, b));
    case Code::rshift:
      if (b < 0) undefined("it shifts by a negative count");
      return a >> std::min<int64_t>(b, 63);
    default:
      return code == Code::maximum ? maximum(a, b) : minimum(a, b);
  }
  if (overflows) undefined("a number does not fit a 64-bit integer");
  return result;
}

// The remainder has the divisor's sign, and the quotient is the whole number that goes with it.
template <class T>
T floored(Code code, T a, T b) {
  if (b == 0) return code == Code::mod ? std::fmod(a, b) : a / b;
  const T rest = std::fmod(a, b);
  const bool crosses = rest != 0 && (rest < 0) != (b < 0);
  if (code == Code::mod) return rest == 0 ? std::copysign(T(0), b) : crosses ? rest + b : rest;
  const T quotient = (a - rest) / b - crosses, below = std::floor(quotient);
  return quotient == 0 ? std::copysign(T(0), a / b) : below + (quotient - below > T(0.5));
}

template <class T>
T on_reals(Code code, T a, T b, bool is_weak) {
  const bool divides = code == Code::truediv || code == Code::floordiv || code == Code::mod;
  if (is_weak && divides && b == 0) undefined("it divides by zero");
  switch (code) {
    case Code::add:
      return a + b;
    case Code::sub:
      return a - b;
    case Code::mul:
      return a * b;
    case Code::truediv:
      return a / b;
    case Code::floordiv:
    case Code::mod:
      return floored(code, a, b);
    case Code::pow: {
      const T power = std::pow(a, b);
      if (is_weak && std::isfinite(a) && std::isfinite(b) && !std::isfinite(power))
        undefined("a power is no finite real number");
      return power;
    }
    case Code::maximum:
      return maximum(a, b);
    case Code::minimum:
      return minimum(a, b);
    default:
      undefined("it takes the bits of a real number");
  }
}

// NumPy's sum of truth values is their `or`, and their product their `and`.
Value on_truths(Code code, bool a, bool b, bool is_weak) {
  const bool is_or = code == Code::or_ || code == Code::add || code == Code::maximum;
  const bool is_and = code == Code::and_ || code == Code::mul || code == Code::minimum;
  if (!is_or && !is_and && code != Code::xor_) undefined("it computes on NumPy's truth values");
  return truth_value(is_or ? a || b : is_and ? a && b : a != b, is_weak);
}

int common_strong_dtype(int a, int b) {
  if (family_of(a) < family_of(b) ||
      (family_of(a) == family_of(b) && DTYPES[a].size < DTYPES[b].size))
    std::swap(a, b);
  if (b == GT_AOT_BOOL || a == b) return a;
  if (is_real(a)) return DTYPES[b].size < 4 ? a : GT_AOT_FLOAT64;
  if (is_unsigned(a) == is_unsigned(b) || (!is_unsigned(a) && DTYPES[a].size > DTYPES[b].size))
    return a;
  const int wide = is_unsigned(a) ? a : b;
  return wide == GT_AOT_UINT64 ? GT_AOT_FLOAT64 : wide - GT_AOT_UINT8 + GT_AOT_INT16;
}

struct Function {
  const char* name;
  double (*wide)(double);
  float (*narrow)(float);
};

#define GT_AOT_AS(name, function) {#name, ::function, ::function##f}
#define GT_AOT_OWN(name) GT_AOT_AS(name, name)
const Function FUNCTIONS[] = {
    GT_AOT_OWN(sqrt),        GT_AOT_OWN(exp),         GT_AOT_OWN(expm1),       GT_AOT_OWN(log),
    GT_AOT_OWN(log2),        GT_AOT_OWN(log10),       GT_AOT_OWN(log1p),       GT_AOT_OWN(sin),
    GT_AOT_OWN(cos),         GT_AOT_OWN(tan),         GT_AOT_OWN(sinh),        GT_AOT_OWN(cosh),
    GT_AOT_OWN(tanh),        GT_AOT_OWN(fabs),        GT_AOT_OWN(floor),       GT_AOT_OWN(ceil),
    GT_AOT_OWN(trunc),       GT_AOT_OWN(asin),        GT_AOT_OWN(acos),        GT_AOT_OWN(atan),
    GT_AOT_AS(arcsin, asin), GT_AOT_AS(arccos, acos), GT_AOT_AS(arctan, atan),
};
#undef GT_AOT_OWN
#undef GT_AOT_AS

template <class T>
T of_two(const char* name, T a, T b) {
  if (!strcmp(name, "copysign")) return std::copysign(a, b);
  if (!strcmp(name, "pow")) return std::pow(a, b);
  return strcmp(name, "fmod") ? std::atan2(a, b) : std::fmod(a, b);
}

}  // namespace

bool fits(int64_t integer, int dtype) {
  if (dtype == GT_AOT_BOOL) return integer == 0 || integer == 1;
  if (is_unsigned(dtype) && integer < 0) return false;
  return with_type(dtype, [&](auto zero) { return int64_t(decltype(zero)(integer)) == integer; });
}

int dtype_named(const char* name) {
  for (int dtype = GT_AOT_BOOL; dtype <= GT_AOT_COMPLEX128; ++dtype) {
    if (!strcmp(DTYPES[dtype].name, name)) return dtype;
  }
  give_up(formatted("a step has no dtype %s", name));
}

int common_dtype(const Value& a, const Value& b) {
  if (!a.is_weak && !b.is_weak) return common_strong_dtype(a.dtype, b.dtype);
  if (family_of(a.dtype) != family_of(b.dtype)) {
    return family_of(a.dtype) > family_of(b.dtype) ? a.dtype : b.dtype;
  }
  return a.is_weak ? b.dtype : a.dtype;
}

Value cast(const Value& number, int dtype) {
  if (dtype > GT_AOT_FLOAT64) undefined("a step has no complex numbers");
  if (dtype == GT_AOT_BOOL) return truth_value(is_true(number), false);
  if (is_real(dtype)) return real_number(as_real(number), dtype, false);
  return checked(is_real(number.dtype) ? truncated(number.real) : number.integer, dtype, false);
}

Value unary(Code code, const Value& number) {
  const bool real = is_real(number.dtype), is_truth = number.dtype == GT_AOT_BOOL;
  switch (code) {
    case Code::float_:
      return real_number(as_real(number));
    case Code::int_:
      return whole_number(real ? truncated(number.real) : number.integer);
    case Code::round:
      if (is_truth && !number.is_weak) undefined("it computes on NumPy's truth values");
      return whole_number(real ? truncated(std::nearbyint(number.real)) : number.integer);
    case Code::item:
      return real       ? real_number(number.real)
             : is_truth ? truth_value(number.integer)
                        : whole_number(number.integer);
    default:
      break;
  }
  if (real) {
    if (code == Code::invert) undefined("it takes the bits of a real number");
    const double x = number.real, result = code == Code::neg   ? -x
                                           : code == Code::abs ? std::fabs(x)
                                                               : x;
    return real_number(result, number.dtype, number.is_weak);
  }
  if (is_truth && !number.is_weak) {
    if (code != Code::invert && code != Code::abs) undefined("it computes on NumPy's truth values");
    return truth_value(number.integer != (code == Code::invert), false);
  }
  const bool negates = code == Code::neg || (code == Code::abs && number.integer < 0);
  const int64_t result = code == Code::invert ? ~number.integer
                         : negates            ? on_integers(Code::sub, 0, number.integer)
                                              : number.integer;
  return checked(result, is_truth ? int(GT_AOT_INT64) : number.dtype, number.is_weak);
}

Value binary(Code code, const Value& a, const Value& b) {
  const bool is_of_numpy = code == Code::maximum || code == Code::minimum;
  const bool is_weak = a.is_weak && b.is_weak && !is_of_numpy;
  int dtype = common_dtype(a, b);
  if (is_comparison(code)) {
    if (!is_real(a.dtype) && !is_real(b.dtype))
      return truth_value(compare(code, a.integer, b.integer), is_weak);
    if (is_weak && a.dtype != b.dtype) {  // Python compares an integer with a real number exactly
      const auto exact = [](const Value& x) {
        return is_real(x.dtype) ? static_cast<long double>(x.real) : x.integer;
      };
      return truth_value(compare(code, exact(a), exact(b)));
    }
    return truth_value(compare(code, cast(a, dtype).real, cast(b, dtype).real), is_weak);
  }
  if (!is_real(dtype) &&
      (code == Code::truediv || (is_weak && code == Code::pow && b.integer < 0))) {
    const auto is_exact = [](int64_t x) {
      return x >= -(int64_t(1) << 53) && x <= int64_t(1) << 53;
    };
    if (is_weak && !(is_exact(a.integer) && is_exact(b.integer)))
      undefined("it divides huge integers");
    dtype = GT_AOT_FLOAT64;
  }
  if (dtype == GT_AOT_FLOAT32)
    return real_number(on_reals(code, float(as_real(a)), float(as_real(b)), false), dtype, false);
  if (dtype == GT_AOT_FLOAT64)
    return real_number(on_reals(code, as_real(a), as_real(b), is_weak), dtype, is_weak);
  const bool is_bitwise = code >= Code::and_ && code <= Code::xor_;
  if (dtype == GT_AOT_BOOL && (is_bitwise || !is_weak))
    return on_truths(code, a.integer, b.integer, is_weak);
  if (dtype == GT_AOT_BOOL) dtype = GT_AOT_INT64;
  const int64_t x = checked(a.integer, dtype, false).integer;
  return checked(on_integers(code, x, checked(b.integer, dtype, false).integer), dtype, is_weak);
}

Value elementary(Code library, const char* name, const Value& a, const Value* b) {
  const bool is_weak = library == Code::math;
  const auto is = [name](const char* other) { return !strcmp(name, other); };
  const double x = as_real(a), y = b ? as_real(*b) : 0;
  if (is("power") && b) return binary(Code::pow, cast(a, common_dtype(a, *b)), *b);
  if (is("isnan")) return truth_value(std::isnan(x), is_weak);
  if (is("isinf")) return truth_value(std::isinf(x), is_weak);
  if (is("isfinite")) return truth_value(std::isfinite(x), is_weak);
  const bool rounds = is("floor") || is("ceil") || is("trunc");
  if (rounds && !is_real(a.dtype)) return is_weak ? whole_number(a.integer) : cast(a, a.dtype);

  const int common = b ? common_dtype(a, *b) : a.dtype;
  if (!is_weak && DTYPES[common].size < 4) undefined("NumPy would compute in a narrow type");
  const bool is_narrow = !is_weak && common == GT_AOT_FLOAT32;
  const auto own = std::find_if(std::begin(FUNCTIONS), std::end(FUNCTIONS),
                                [&](const Function& each) { return is(each.name); });
  if (!b == (own == std::end(FUNCTIONS))) give_up(formatted("a step has no such `%s`", name));
  const double result = !b          ? is_narrow ? own->narrow(float(x)) : own->wide(x)
                        : is_narrow ? of_two(name, float(x), float(y))
                                    : of_two(name, x, y);
  if (!is_weak) return real_number(result, is_narrow ? GT_AOT_FLOAT32 : GT_AOT_FLOAT64, false);
  const bool was_finite = std::isfinite(x) && std::isfinite(y);
  if (was_finite ? !std::isfinite(result) : std::isnan(result) && !std::isnan(x) && !std::isnan(y))
    give_up(formatted("`math.%s` is out of its range", name));
  return rounds ? whole_number(truncated(result)) : real_number(result);
}

Value load_number(const Elements& element) {
  const int dtype = element.dtype;
  if (dtype > GT_AOT_FLOAT64) undefined("a step has no complex numbers");
  if (is_real(dtype)) return real_number(element.load<double>(0), dtype, false);
  return checked(element.load<int64_t>(0), dtype, false);
}

Bytes16 bytes_of(const Value& number) {
  Bytes16 bytes = {};
  with_type(number.dtype, [&](auto element) {
    using T = decltype(element);
    element = is_real(number.dtype) ? T(number.real) : T(number.integer);
    memcpy(&bytes, &element, sizeof element);
  });
  return bytes;
}

}  // namespace gt_aot::steps
