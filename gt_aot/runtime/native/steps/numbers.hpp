// Arithmetic as Python and NumPy 2 have it. Where they raise or wrap around, it gives up.
#pragma once

#include "elements.hpp"

namespace gt_aot::steps {

inline Value of_kind(Kind kind) {
  Value value;
  value.kind = kind;
  return value;
}

inline Value whole_number(int64_t integer, int dtype = GT_AOT_INT64, bool is_weak = true) {
  Value value = of_kind(Kind::number);
  value.dtype = dtype, value.is_weak = is_weak, value.integer = integer;
  return value;
}

inline Value truth_value(bool holds, bool is_weak = true) {
  return whole_number(holds, GT_AOT_BOOL, is_weak);
}

inline Value real_number(double real, int dtype = GT_AOT_FLOAT64, bool is_weak = true) {
  Value value = whole_number(0, dtype, is_weak);
  value.real = dtype == GT_AOT_FLOAT32 ? double(float(real)) : real;
  return value;
}

inline Value text_value(const char* text) {
  Value value = of_kind(Kind::text);
  value.text = text;
  return value;
}

inline double as_real(const Value& number) {
  return is_real(number.dtype) ? number.real : double(number.integer);
}

inline bool is_true(const Value& number) {
  return is_real(number.dtype) ? number.real != 0 : number.integer != 0;
}

bool fits(int64_t integer, int dtype);
int dtype_named(const char* name);
int common_dtype(const Value& a, const Value& b);

Value cast(const Value& number, int dtype);
Value unary(Code code, const Value& number);
Value binary(Code code, const Value& a, const Value& b);
// Of `math` or of NumPy, by its name. `b` is null for a function of one number.
Value elementary(Code library, const char* name, const Value& a, const Value* b);

Value load_number(const Elements& element);
// In the number's own dtype.
Bytes16 bytes_of(const Value& number);

}  // namespace gt_aot::steps
