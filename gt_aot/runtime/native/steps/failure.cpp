#include "failure.hpp"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "../api/message.hpp"
#include "elements.hpp"

namespace gt_aot::steps {

std::string formatted(const char* format, ...) {
  char text[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  return text;
}

void fail(gt_aot_status status, std::string message) {
  throw Failure{{status}, std::move(message)};
}

void give_up(std::string message) { throw Failure{{GT_AOT_VALUE_ERROR, true}, std::move(message)}; }

void set_message(const char* step, const char* text) {
  api::Stencil named = {};
  named.name = step;
  api::Message({named, nullptr, nullptr, nullptr, api::Language::c}).text("%s", text);
}

std::string describe(const Value& value) {
  switch (value.kind) {
    case Kind::none:
      return "None";
    case Kind::text:
      return formatted("'%s'", value.text);
    case Kind::number:
      if (value.on_device) return "a number on the GPU";
      if (value.dtype == GT_AOT_BOOL) return value.integer ? "True" : "False";
      return is_real(value.dtype) ? formatted("%.17g", value.real)
                                  : formatted("%" PRId64, value.integer);
    case Kind::array:
      return value.array->flavour == Flavour::field ? "a field" : "an array";
    case Kind::missing:
      return "absent";
    case Kind::unknown:
      return "known only as the step runs";
    default:
      return "an object";
  }
}

std::string describe_shape(const gt_aot_view& view, bool is_reversed) {
  std::string text = std::string(api::DTYPES[view.dtype].name) + "(";
  for (int d = 0; d < view.rank; ++d)
    text += formatted("%s%" PRId64, d ? ", " : "", view.shape[is_reversed ? view.rank - 1 - d : d]);
  return text + ")";
}

}  // namespace gt_aot::steps
