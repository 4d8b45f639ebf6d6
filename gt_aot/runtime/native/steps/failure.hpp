// Inside a step's runtime a failure is thrown. Each entrance turns it into a status and a message.
#pragma once

#include <gt_aot/step_program.hpp>
#include <new>
#include <string>

namespace gt_aot::steps {

struct Failure {
  Outcome outcome;
  std::string message;
};

__attribute__((format(printf, 1, 2))) std::string formatted(const char* format, ...);

[[noreturn]] GT_AOT_COLD void fail(gt_aot_status status, std::string message);
// For what Python might do in another way, or refuse in its own words.
[[noreturn]] GT_AOT_COLD void give_up(std::string message);

void set_message(const char* step, const char* text);

template <class Work>
Outcome reporting(const char* step, const Work& work) noexcept {
  try {
    work();
    return {};
  } catch (const Failure& failure) {
    set_message(step, failure.message.c_str());
    return failure.outcome;
  } catch (const std::bad_alloc&) {
    set_message(step, "there is no memory left");
    return {GT_AOT_MEMORY_ERROR};
  }
}

// As Python would print it, or what kind of thing it is.
std::string describe(const Value& value);
std::string describe_shape(const gt_aot_view& view, bool is_reversed = false);

}  // namespace gt_aot::steps
