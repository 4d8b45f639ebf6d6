#include "booleans.hpp"

#include <alloca.h>

#include "span_copy.hpp"

namespace gt_aot::api {
namespace {

// Calls `visit` with each element's offset, until it returns false. Inlined into itself, it is
// slow to compile and no faster.
template <class Visit>
[[gnu::noinline]] bool all_offsets(const gt_aot_view& view, const Visit& visit, int d = 0,
                                   int64_t start = 0) {
  if (view.rank == 0) return visit(0);
  const bool innermost = d == view.rank - 1;
  for (int64_t i = 0; i < view.shape[d]; ++i) {
    const int64_t offset = start + i * view.stride[d];
    if (!(innermost ? visit(offset) : all_offsets(view, visit, d + 1, offset))) return false;
  }
  return true;
}

bool has_odd_booleans(const gt_aot_view& view) {
  const uint8_t* bytes = static_cast<const uint8_t*>(view.data);
  return !all_offsets(view, [bytes](int64_t offset) { return bytes[offset] <= 1; });
}

bool is_dense(const gt_aot_view& view, int64_t& count) {
  uint64_t forwards = 1, backwards = 1;  // those of an empty array may overflow
  bool column_major = true, row_major = true;
  for (int d = 0, e = view.rank - 1; e >= 0; ++d, --e) {
    column_major &= view.shape[d] == 1 || view.stride[d] == int64_t(forwards);
    row_major &= view.shape[e] == 1 || view.stride[e] == int64_t(backwards);
    forwards *= view.shape[d];
    backwards *= view.shape[e];
  }
  count = int64_t(forwards);
  return column_major || row_major;
}

// Atomic, since another of the host's threads may be computing another part of the array.
template <class Word, class Convert>
void replace(Word* word, const Convert& convert) {
  Word old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (Word(convert(old)) != old &&
         !__atomic_compare_exchange_n(word, &old, Word(convert(old)), true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

// `convert` takes up to eight elements, one in each byte.
template <class Convert>
void convert_in_place(const gt_aot_view& view, const Convert& convert) {
  uint8_t* const bytes = static_cast<uint8_t*>(view.data);
  int64_t count;
  if (!is_dense(view, count)) {
    all_offsets(view, [&](int64_t offset) { return replace(bytes + offset, convert), true; });
    return;
  }
  for (int64_t i = 0; i < count;) {
    if (uintptr_t(bytes + i) % 8 == 0 && count - i >= 8) {
      replace(reinterpret_cast<uint64_t*>(bytes + i), convert);
      i += 8;
    } else {
      replace(bytes + i++, convert);
    }
  }
}

constexpr uint64_t LOW_BITS = 0x0101010101010101;

uint64_t as_zero_or_one(uint64_t bytes, bool by_low_bit) {
  if (!by_low_bit) {
    for (int shift = 4; shift; shift /= 2) bytes |= bytes >> shift;
  }
  return bytes & LOW_BITS;
}

gt_aot_status launch_from(Call& call, const gt_aot_view** arrays, int array) {
  const auto is_written = [&] { return call.stencil.arrays[array].traits & WRITTEN; };
  const auto by_low_bit = [&] { return arrays[array]->flags & GT_AOT_LOW_BIT_LOGICALS; };
  const auto needs_conversion = [&] {
    if (call.stencil.arrays[array].traits & UNUSED) return false;  // its view may be null
    const gt_aot_view& view = *arrays[array];
    if (view.dtype != GT_AOT_BOOL || view.device != GT_AOT_CPU) return false;
    return (is_written() && by_low_bit()) || has_odd_booleans(view);
  };
  const int count = call.stencil.array_count;
  while (array < count && !needs_conversion()) ++array;
  if (array == count) return launch(call);

  gt_aot_view plain = *arrays[array];
  const bool low_bit = by_low_bit();
  if (is_written()) {
    convert_in_place(plain, [low_bit](uint64_t bytes) { return as_zero_or_one(bytes, low_bit); });
    const gt_aot_status status = launch_from(call, arrays, array + 1);
    if (low_bit) convert_in_place(plain, [](uint64_t bytes) { return (bytes & LOW_BITS) * 0xff; });
    return status;
  }

  const uint8_t* source = static_cast<const uint8_t*>(plain.data);
  Buffer copy;
  int64_t bytes;
  if (!allocate_span(plain, copy, bytes)) return refuse_memory(call, array);
  const uint8_t deciding_bits = low_bit ? 1 : 0xff;
  all_offsets(plain, [&](int64_t offset) {
    static_cast<uint8_t*>(plain.data)[offset] = (source[offset] & deciding_bits) != 0;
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

}  // namespace gt_aot::api
