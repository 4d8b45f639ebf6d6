// An output's halo may hold NaNs that the call never touches. To tell them from new ones, they get
// a payload that no arithmetic makes for the time of the call, and then their own bits again.
#include "nan_check.hpp"

#include <alloca.h>
#include <string.h>

#include <new>

#include "message.hpp"
#include "source_lines.hpp"
#include "span_copy.hpp"

namespace gt_aot::api {
namespace {

struct Finding {
  int64_t count = 0;
  int64_t index[GT_AOT_MAX_RANK];  // of the first
  double value;

  void add(const int64_t* at, double found) {
    if (count++) return;
    memcpy(index, at, sizeof index);
    value = found;
  }
};

bool holds_reals(const Call& call, int array) {
  const ArraySpec& spec = call.stencil.arrays[array];
  if (spec.traits & UNUSED || spec.dtype < GT_AOT_FLOAT32) return false;
  for (int d = 0; d < spec.rank; ++d)
    if (call.arrays[array]->shape[d] == 0) return false;
  return true;
}

// Calls `visit` with each real or imaginary part's distance in bytes from the first, and its index.
template <class Real, class Visit>
void for_each_part_of(const gt_aot_view& view, const Visit& visit) {
  const int64_t size = DTYPES[view.dtype].size;
  int64_t index[GT_AOT_MAX_RANK] = {}, offset = 0;
  for (int d = 0; d >= 0;) {
    for (int64_t part = 0; part < size; part += sizeof(Real))
      visit(Real(), offset * size + part, index);
    for (d = view.rank - 1; d >= 0 && index[d] + 1 == view.shape[d]; index[d--] = 0)
      offset -= index[d] * view.stride[d];
    if (d >= 0) ++index[d], offset += view.stride[d];
  }
}

template <class Visit>
void for_each_part(const gt_aot_view& view, const Visit& visit) {
  DTYPES[view.dtype].alignment == sizeof(float) ? for_each_part_of<float>(view, visit)
                                                : for_each_part_of<double>(view, visit);
}

float marker(float) { return __builtin_nanf("0x2a07"); }
double marker(double) { return __builtin_nan("0x2a07"); }

// One array's elements as the host can reach them, and as they were before the call.
class Mirror {
 public:
  gt_aot_status read(const Call& call, int array) {
    call_ = &call;
    gt_aot_view copy = *(view_ = call.arrays[array]);
    if (!(span_ = allocate_span(copy, before_, bytes_))) return refuse_memory(call, array);
    below_ = static_cast<char*>(view_->data) - span_;
    if (view_->device == GT_AOT_CUDA && !(staged_.data = malloc(bytes_)))
      return refuse_memory(call, array);
    if (const gt_aot_status status = transfer(staged_.data, span_)) return status;
    memcpy(before_.data, reachable(), bytes_);
    return GT_AOT_OK;
  }

  gt_aot_status mark_nans() {
    if (is_idle()) return GT_AOT_OK;
    for_each_part(*view_, [&](auto zero, int64_t offset, const int64_t*) {
      auto& value = part(reachable(), offset, zero);
      if (__builtin_isnan(value)) value = marker(zero), has_marks_ = true;
    });
    return has_marks_ ? transfer(span_, staged_.data) : GT_AOT_OK;
  }

  gt_aot_status unmark_and_find_new(Finding& found) {
    if (is_idle()) return GT_AOT_OK;
    if (const gt_aot_status status = transfer(staged_.data, span_)) return status;
    for_each_part(*view_, [&](auto zero, int64_t offset, const int64_t* index) {
      auto &value = part(reachable(), offset, zero), &old = part(before_.data, offset, zero);
      if (__builtin_isfinite(value) || value == old) return;
      const auto mark = marker(zero);
      if (__builtin_isnan(old) && !memcmp(&value, &mark, sizeof mark)) return void(value = old);
      found.add(index, value);
    });
    return has_marks_ ? transfer(span_, staged_.data) : GT_AOT_OK;
  }

  Finding find_old() {
    Finding found;
    if (is_idle()) return found;
    for_each_part(*view_, [&](auto zero, int64_t offset, const int64_t* index) {
      if (const auto old = part(before_.data, offset, zero); !__builtin_isfinite(old))
        found.add(index, old);
    });
    return found;
  }

  bool was_read() const { return view_; }

 private:
  bool is_idle() const { return !view_ || is_capturing_; }
  void* reachable() const { return staged_.data ? staged_.data : span_; }

  template <class Real>
  Real& part(void* span, int64_t offset, Real) const {
    return *reinterpret_cast<Real*>(static_cast<char*>(span) + below_ + offset);
  }

  gt_aot_status transfer(void* target, const void* source) {
    if (!staged_.data) return GT_AOT_OK;
    gt_aot_service_request request = {};
    request.service = GT_AOT_COPY;
    request.target = target, request.source = source, request.bytes = bytes_;
    const gt_aot_status status = ask_device(*call_, request);
    is_capturing_ = request.is_declined;
    return status;
  }

  const Call* call_;
  const gt_aot_view* view_ = nullptr;
  char* span_;
  int64_t bytes_, below_;
  Buffer before_, staged_;
  bool has_marks_ = false, is_capturing_ = false;
};

void describe(Message& message, const Call& call, int array, Finding found) {
  message.text("%s", __builtin_isnan(found.value) ? "NaN"
                     : found.value > 0            ? "+infinity"
                                                  : "-infinity");
  for (int64_t& each : found.index) each += call.language == Language::fortran;
  const ArraySpec& spec = call.stencil.arrays[array];
  if (spec.rank && !(spec.traits & SCALAR)) message.text(" at index ").list(array, found.index);
  if (found.count > 1) message.text(", the first of %lld such values", (long long)found.count);
}

gt_aot_status refuse(const Call& call, int array, const Finding& found, Mirror* mirrors) {
  int suspect = -1;
  Finding old;
  while (!old.count && ++suspect < call.stencil.array_count) {
    if (call.stencil.arrays[suspect].traits & RESULT || !holds_reals(call, suspect)) continue;
    Mirror input;
    if (mirrors[suspect].was_read()) {
      old = mirrors[suspect].find_old();
    } else if (!call.is_in_place && input.read(call, suspect) == GT_AOT_OK) {
      old = input.find_old();
    }
  }
  Message message(call);
  describe(message.argument(array).text(" was given "), call, array, found);
  if (old.count)
    describe(message.text(". Before the call, ").argument(suspect).text(" held "), call, suspect,
             old);
  refer_to_writes(message, call.stencil, array);
  return GT_AOT_VALUE_ERROR;
}

gt_aot_status launch_between(const Call& call, Launcher* launch, Mirror* mirrors) {
  const int count = call.stencil.array_count;
  gt_aot_status status = GT_AOT_OK;
  for (int at = 0; at < count && !status; ++at)
    if (call.stencil.arrays[at].traits & WRITTEN && holds_reals(call, at))
      status = mirrors[at].read(call, at);
  if (status) return status;
  for (int at = 0; at < count && !status; ++at) status = mirrors[at].mark_nans();
  if (!status) status = launch(call);

  int culprit = -1;
  Finding first;
  for (int at = 0; at < count; ++at) {
    Finding found;
    if (const gt_aot_status failure = mirrors[at].unmark_and_find_new(found)) status = failure;
    if (found.count && culprit < 0) culprit = at, first = found;
  }
  return status || culprit < 0 ? status : refuse(call, culprit, first, mirrors);
}

}  // namespace

gt_aot_status launch_checking_nan(const Call& call, Launcher* launch) {
  const int count = call.stencil.array_count;
  Mirror* const mirrors = static_cast<Mirror*>(alloca(count * sizeof(Mirror)));
  for (int at = 0; at < count; ++at) new (mirrors + at) Mirror;
  const gt_aot_status status = launch_between(call, launch, mirrors);
  for (int at = 0; at < count; ++at) mirrors[at].~Mirror();
  return status;
}

}  // namespace gt_aot::api
