// The machine's calls of stencils, through the guards that every other call passes.
#include <alloca.h>

#include <cmath>

#include "../api/booleans.hpp"
#include "failure.hpp"
#include "machine.hpp"
#include "numbers.hpp"
#include "views.hpp"

#define GT_AOT_ON_STACK(type, count) static_cast<type*>(alloca((count) * sizeof(type)))

namespace gt_aot::steps {

using api::DTYPES;

void Machine::call_stencil(const Instruction& each) {
  const api::Stencil& stencil = *program.stencils[each.detail];
  const int given = stencil.array_count - stencil.result_count;
  std::unique_ptr<Site>& own = sites_[&each - program.instructions.items];
  if (!own) own = std::make_unique<Site>(stencil);
  Site& site = *own;

  if (is_checking_) {
    site.is_checked = false;
    if (!is_settled(each, stencil)) return;
  }

  auto* views = GT_AOT_ON_STACK(const gt_aot_view*, stencil.array_count);
  auto* scalars = GT_AOT_ON_STACK(gt_aot_scalar, stencil.scalar_count);
  auto* results = GT_AOT_ON_STACK(gt_aot_view, stencil.result_count);
  bool has_hosts_truths = false;
  for (int at = 0; at < given; ++at) {
    const api::ArraySpec& spec = stencil.arrays[at];
    views[at] = site.is_checked && !(spec.traits & api::UNUSED) ? &operand(each, at).array->view
                                                                : argument(each, at, spec);
    has_hosts_truths |= spec.dtype == GT_AOT_BOOL && !(spec.traits & api::UNUSED) &&
                        operand(each, at).array->flavour == Flavour::hosts;
  }
  for (int at = 0; at < stencil.result_count; ++at) views[given + at] = &(results[at] = {});
  const char* letter = stencil.halos ? stencil.parameters : "";  // upper case for what is not read
  for (int at = 0; at < stencil.scalar_count; ++at) {
    while (*letter == 'a' || *letter == 'A') ++letter;
    const bool is_unused = *letter && *letter++ == 'S';
    scalars[at] = is_unused ? gt_aot_scalar{} : scalar(each, given + at, stencil.scalars[at]);
  }

  api::Call call = {stencil, views, scalars, site.sizes.data(), setting_.language};
  call.stream = setting_.stream;
  call.gpu = setting_.gpu;
  if (!site.is_checked) {
    call.blank_results = results;
    if (!site.passed.recall(call) ||
        stencil.result_count) {  // the guards give results their shapes
      if (const gt_aot_status status = api::check(call))
        refuse_call(each, status, api::last_error());
      site.passed.remember(call);
    }
    site.is_checked = true, site.device = call.device, site.is_in_place = call.is_in_place;
    for (int at = 0; at < stencil.result_count; ++at) site.results[at].view = results[at];
    make_results(each, site, stencil);
  }
  call.device = site.device, call.is_in_place = site.is_in_place;
  for (int at = 0; at < stencil.result_count; ++at) views[given + at] = &site.results[at].view;
  if (!is_checking_) {
    has_used_gpu_ |= site.device == GT_AOT_CUDA;
    const bool converts = has_hosts_truths && setting_.language == api::Language::fortran;
    const gt_aot_status status =
        converts ? api::launch_with_plain_booleans(call) : api::launch(call);
    if (status) refuse_call(each, status, api::last_error());
  }
  for (int at = 0; at < stencil.result_count; ++at) {
    Value& result = operand(each, given + stencil.scalar_count + at) = of_kind(Kind::array);
    const gt_aot_view& view = (result.array = &site.results[at])->view;
    if (!(stencil.arrays[given + at].traits & api::SCALAR)) continue;
    result = whole_number(0, view.dtype, false);
    result.address = view.data, result.on_device = true;
    if (site.device == GT_AOT_CPU)
      result = is_checking_ ? of_kind(Kind::unknown) : load_number(elements_of(view));
  }
}

// Whether the check before the call knows all that the guards look at. None looks at a real number.
bool Machine::is_settled(const Instruction& each, const api::Stencil& stencil) {
  const int given = stencil.array_count - stencil.result_count;
  for (int at = 0; at < given; ++at) {
    if (operand(each, at).kind == Kind::unknown) return false;
  }
  for (int at = 0; at < stencil.scalar_count; ++at) {
    if (stencil.scalars[at].dtype < GT_AOT_FLOAT32 && is_read_late(operand(each, given + at)))
      return false;
  }
  return true;
}

void Machine::make_results(const Instruction& each, Site& site, const api::Stencil& stencil) {
  const api::ArraySpec* spec = stencil.arrays + stencil.array_count - stencil.result_count;
  for (int at = 0; at < stencil.result_count; ++at, ++spec) {
    gt_aot_view& view = site.results[at].view;
    site.results[at].owner = -1;
    view.dtype = spec->dtype, view.rank = spec->rank, view.device = site.device;
    view.data = memory(each.more + at, lay_out(view, spec->column_major() ? 'F' : 'C', nullptr),
                       site.device);
  }
}

// What the Python dispatcher checks of an array before the guards do.
const gt_aot_view* Machine::argument(const Instruction& each, int at, const api::ArraySpec& spec) {
  static const gt_aot_view blank = {};
  if (spec.traits & api::UNUSED) return &blank;
  const Value& value = present(each, at);
  const bool takes_fields = spec.traits & (api::FIELD | api::TABLE);
  if (value.kind != Kind::array || (value.array->flavour == Flavour::field && !takes_fields)) {
    refuse_argument(
        each, spec.name, GT_AOT_TYPE_ERROR,
        formatted("must be an array of %s, got ", DTYPES[spec.dtype].name) + describe(value));
  }
  const Array& array = *value.array;
  if (array.has_skip_values && (spec.traits & (api::TABLE | api::SKIP_VALUES)) == api::TABLE)
    refuse_argument(each, spec.name, GT_AOT_VALUE_ERROR, "has skip values, but was built for none");
  const char* expected = array.view.rank == spec.rank ? spec.dimension_names : nullptr;
  for (int d = 0; expected && d < spec.rank && array.dimension_names[d]; ++d) {
    const char* const found = array.dimension_names[d];
    int length = 0;
    while (expected[length] && expected[length] == found[length]) ++length;
    if (*expected && expected[length] != found[length]) {
      refuse_argument(each, spec.name, GT_AOT_TYPE_ERROR,
                      formatted("must have %s as dimension %d, got %s", expected, d, found));
    }
    expected += length + 1;
  }
  return &array.view;
}

// A number may widen in kind, from integer to real, but never narrow.
gt_aot_scalar Machine::scalar(const Instruction& each, int at, const api::ScalarSpec& spec) {
  const Value* number = &present(each, at);
  const auto refuse = [&](gt_aot_status status, const char* cause) {
    refuse_argument(each, spec.name, status,
                    formatted("%s %s, got ", cause, DTYPES[spec.dtype].name) + describe(*number));
  };
  Value read;
  if (is_read_late(*number)) {
    if (is_checking_) return {};
    number = &(read = fetched(*number, setting_));
  }
  if (number->kind != Kind::number) refuse(GT_AOT_TYPE_ERROR, "must be a number of");
  if (spec.dtype >= GT_AOT_FLOAT32) {
    const double real = as_real(*number);
    if (spec.dtype == GT_AOT_FLOAT64 || spec.dtype == GT_AOT_COMPLEX128) return api::pack(real);
    if (std::isinf(float(real)) && !std::isinf(real)) refuse(GT_AOT_OVERFLOW_ERROR, "does not fit");
    return api::pack(float(real));
  }
  if (is_real(number->dtype)) refuse(GT_AOT_TYPE_ERROR, "must be a whole number of");
  if (number->dtype != spec.dtype && !fits(number->integer, spec.dtype))
    refuse(spec.dtype == GT_AOT_BOOL ? GT_AOT_TYPE_ERROR : GT_AOT_OVERFLOW_ERROR, "does not fit");
  return with_type(spec.dtype,
                   [&](auto zero) { return api::pack(decltype(zero)(number->integer)); });
}

void Machine::refuse_argument(const Instruction& each, const char* name, gt_aot_status status,
                              const std::string& cause) {
  const char* stencil = program.stencils[each.detail]->name;
  refuse_call(each, status, formatted("%s: argument '%s' ", stencil, name) + cause);
}

// The message also says which input each parameter that it names is.
void Machine::refuse_call(const Instruction& each, gt_aot_status status, std::string cause) {
  const api::Stencil& stencil = *program.stencils[each.detail];
  const int given = stencil.array_count - stencil.result_count;
  std::string inputs;
  for (int at = 0; at < given + stencil.scalar_count; ++at) {
    const char* name = at < given ? stencil.arrays[at].name : stencil.scalars[at - given].name;
    if (cause.find(formatted("'%s'", name)) == std::string::npos) continue;
    inputs +=
        formatted("%s'%s' is ", inputs.empty() ? ". There, " : ", and ", name) + name_of(each, at);
  }
  fail(status, cause + inputs);
}

}  // namespace gt_aot::steps
