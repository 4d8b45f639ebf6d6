// What the C++ class of every step is made of. C++17.
#ifndef GT_AOT_STEP_HPP  // not `#pragma once`: each model ships a copy
#define GT_AOT_STEP_HPP

#include <gt_aot/step.h>

#include <exception>
#include <functional>
#include <gt_aot/view.hpp>
#include <initializer_list>
#include <list>
#include <memory>
#include <string>
#include <utility>

namespace gt_aot {

/** A name with a number, a text, a view, or `nullptr` for Python's None. */
struct keyword : gt_aot_value {
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  keyword(const char* key, Number number)
      : gt_aot_value(std::is_same_v<Number, bool> ? gt_aot_named_truth(key, number != Number())
                     : std::is_integral_v<Number> ? gt_aot_named_integer(key, int64_t(number))
                                                  : gt_aot_named_real(key, double(number))) {}
  template <class T, std::size_t Rank>
  keyword(const char* key, const array_view<T, Rank>& array)
      : keyword(key, *detail::c_view(array).get()) {}
  keyword(const char* key, const gt_aot_view& array)
      : gt_aot_value(gt_aot_named_array(key, array)) {}
  keyword(const char* key, const char* text) : gt_aot_value(gt_aot_named_text(key, text)) {}
  keyword(const char* key, std::nullptr_t) : gt_aot_value(gt_aot_named_none(key)) {}
};

namespace detail {

// `Api` has the model's C functions.
template <class Api>
class step {
 public:
  /** Takes the inputs from a file that Python's `save_step` wrote. */
  void load(const std::string& file, gt_aot_device device = GT_AOT_CPU) {
    check(Api::load(own_.get(), file.c_str(), device));
  }

  /** Keeps the value for later calls. An array stays the host's, and must outlast them. */
  template <class Value>
  void set(const char* name, const Value& value) {
    const keyword named(name, value);
    check(Api::set(own_.get(), &named, nullptr));
  }

  gt_aot_value get(const char* name, const context& on = {}) {
    gt_aot_value value;
    check(Api::get(own_.get(), name, &value, &on));
    return value;
  }

  /** Copies an array that the step holds into one of the host's. */
  template <class T, std::size_t Rank>
  void read(const char* name, const array_view<T, Rank>& into, const context& on = {}) {
    check(Api::read(own_.get(), name, c_view(into).get(), &on));
  }

  /** What the callback throws stops the step, and comes out of its call. */
  void on(const char* name, std::function<void(gt_aot_host_call&)> callback) {
    callbacks_.push_back({std::move(callback), thrown_.get()});
    check(Api::on(own_.get(), name, call_back, &callbacks_.back()));
  }

  void operator()(std::initializer_list<keyword> keywords = {}, const context& on = {}) {
    const gt_aot_status status = Api::run(own_.get(), keywords.begin(), keywords.size(), &on);
    if (*thrown_) std::rethrow_exception(std::exchange(*thrown_, nullptr));
    check(status);
  }

 protected:
  explicit step(const char* name) {
    gt_aot_step* made = nullptr;
    check(Api::make(name, &made));
    own_.reset(made);
  }

 private:
  struct callback_entry {
    std::function<void(gt_aot_host_call&)> function;
    std::exception_ptr* thrown;
  };

  static int call_back(gt_aot_host_call* call, void* data) noexcept {
    const auto& entry = *static_cast<callback_entry*>(data);
    try {
      entry.function(*call);
      return 0;
    } catch (...) {
      *entry.thrown = std::current_exception();
      return 1;
    }
  }

  static void check(gt_aot_status status) { detail::check(status, Api::last_error); }

  std::unique_ptr<gt_aot_step, void (*)(gt_aot_step*)> own_{nullptr, Api::free};
  std::list<callback_entry> callbacks_;
  std::unique_ptr<std::exception_ptr> thrown_ = std::make_unique<std::exception_ptr>();
};

}  // namespace detail
}  // namespace gt_aot

#endif
