#include "booleans.hpp"

#include <alloca.h>

#include "span_copy.hpp"

namespace gt_aot::front {
namespace {

// Calls `visit` with each element's offset, until it returns false.
template <class Visit>
bool all_offsets(const gt_aot_view& view, const Visit& visit, int d = 0, int64_t start = 0) {
  if (view.rank == 0) return visit(0);
  const bool innermost = d == view.rank - 1;
  for (int64_t i = 0; i < view.shape[d]; ++i) {
    const int64_t offset = start + i * view.stride[d];
    if (!(innermost ? visit(offset) : all_offsets(view, visit, d + 1, offset))) return false;
  }
  return true;
}

bool has_odd_booleans(const gt_aot_view& view) {
  if (view.dtype != GT_AOT_BOOL || view.device != GT_AOT_CPU) return false;
  const uint8_t* bytes = static_cast<const uint8_t*>(view.data);
  return !all_offsets(view, [bytes](int64_t offset) { return bytes[offset] <= 1; });
}

gt_aot_status launch_from(Call& call, const gt_aot_view** arrays, int array) {
  const int count = call.stencil.array_count;
  while (array < count && !has_odd_booleans(*arrays[array])) ++array;
  if (array == count) return launch(call);

  gt_aot_view plain = *arrays[array];
  const uint8_t* source = static_cast<const uint8_t*>(plain.data);
  Buffer copy;
  int64_t bytes;
  if (!(call.stencil.arrays[array].traits & WRITTEN) && !allocate_span(plain, copy, bytes)) {
    return refuse_memory(call, array);
  }
  all_offsets(plain, [&](int64_t offset) {
    static_cast<uint8_t*>(plain.data)[offset] = source[offset] != 0;
    return true;
  });
  arrays[array] = &plain;
  return launch_from(call, arrays, array + 1);
}

}  // namespace

gt_aot_status launch_with_plain_booleans(const Call& call) {
  const int count = call.stencil.array_count;
  auto arrays = static_cast<const gt_aot_view**>(alloca(count * sizeof(gt_aot_view*)));
  for (int i = 0; i < count; ++i) arrays[i] = call.arrays[i];
  Call changed = call;
  changed.arrays = arrays;
  return launch_from(changed, arrays, 0);
}

}  // namespace gt_aot::front
