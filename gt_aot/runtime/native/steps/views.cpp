#include "views.hpp"

#include <inttypes.h>

#include <algorithm>
#include <numeric>

#include "failure.hpp"

namespace gt_aot::steps {
namespace {

int64_t index_in(const Value& value) {
  if (value.kind != Kind::number || is_real(value.dtype) || value.dtype == GT_AOT_BOOL)
    give_up("an index is " + describe(value));
  return value.integer;
}

void move_by(gt_aot_view& view, int64_t elements) {
  const int64_t bytes = elements * api::DTYPES[view.dtype].size;
  view.data = reinterpret_cast<void*>(uintptr_t(view.data) + bytes);
}

void append(gt_aot_view& view, int64_t extent, int64_t stride) {
  if (view.rank == GT_AOT_MAX_RANK) give_up("a view has too many dimensions");
  view.shape[view.rank] = extent;
  view.stride[view.rank++] = stride;
}

void append_slice(gt_aot_view& view, int64_t extent, int64_t stride, const Value* parts) {
  const int64_t step = parts[2].kind == Kind::none ? 1 : index_in(parts[2]);
  if (step == 0 || step == INT64_MIN) give_up("a slice has the step 0");
  const int64_t lowest = step > 0 ? 0 : -1, highest = step > 0 ? extent : extent - 1;
  const auto end = [&](const Value& given, int64_t otherwise) {
    if (given.kind == Kind::none) return otherwise;
    const int64_t index = index_in(given);
    return std::clamp(index < 0 ? index + extent : index, lowest, highest);
  };
  const int64_t start = end(parts[0], step > 0 ? lowest : highest);
  const int64_t stop = end(parts[1], step > 0 ? highest : lowest);
  const int64_t span = step > 0 ? stop - start : start - stop;
  const int64_t count = span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
  if (count) move_by(view, start * stride);
  append(view, count, count > 1 ? stride * step : stride);
}

// From the smallest stride to the largest.
void sort_axes(int* axes, int rank, const int64_t* strides) {
  for (int d = 0; d < rank; ++d) {
    int at = d;
    const int axis = rank - 1 - d;
    for (; at && std::abs(strides[axes[at - 1]]) > std::abs(strides[axis]); --at)
      axes[at] = axes[at - 1];
    axes[at] = axis;
  }
}

}  // namespace

Array without_domain(const Array& array) {
  Array plain = array;
  std::fill_n(plain.view.origin, GT_AOT_MAX_RANK, 0);
  std::fill_n(plain.dimension_names, GT_AOT_MAX_RANK, nullptr);
  if (plain.flavour == Flavour::field) plain.flavour = Flavour::plain;
  plain.has_skip_values = false;
  return plain;
}

Array indexed(const Array& array, const char* letters, const Value* operands) {
  const gt_aot_view& whole = array.view;
  Array part = without_domain(array);
  gt_aot_view& view = part.view;
  view.rank = 0;
  int axis = 0, spare = whole.rank;
  for (const char* letter = letters; *letter; ++letter) spare -= *letter == 'i' || *letter == 's';
  if (spare < 0) give_up("an array has too many indices");
  const auto keep_spare_axes = [&] {
    for (; spare; --spare, ++axis) append(view, whole.shape[axis], whole.stride[axis]);
  };
  for (; *letters; ++letters) {
    if (*letters == 'n') {
      append(view, 1, 0);
    } else if (*letters == 'e') {
      keep_spare_axes();
    } else if (*letters == 's') {
      append_slice(view, whole.shape[axis], whole.stride[axis], operands);
      operands += 3, ++axis;
    } else {
      const int64_t index = index_in(*operands++), extent = whole.shape[axis];
      if (index < -extent || index >= extent)
        give_up(formatted("index %" PRId64 " lies outside %" PRId64 " elements", index, extent));
      move_by(view, (index < 0 ? index + extent : index) * whole.stride[axis++]);
    }
  }
  keep_spare_axes();
  return part;
}

Array transposed(const Array& array, const Value* axes, int count) {
  Array turned = without_domain(array);
  unsigned seen = 0;
  for (int d = 0; d < count && count == array.view.rank; ++d) {
    const int64_t given = index_in(axes[d]), axis = given < 0 ? given + count : given;
    if (axis < 0 || axis >= count) break;
    seen |= 1u << axis;
    turned.view.shape[d] = array.view.shape[axis];
    turned.view.stride[d] = array.view.stride[axis];
  }
  if (seen + 1 != 1u << array.view.rank)
    give_up("the axes do not fit the array that is transposed");
  return turned;
}

Array part_of(const Array& field, int axis, int64_t start, int64_t stop) {
  Array part = field;
  gt_aot_view& view = part.view;
  if (axis >= view.rank) return part;  // the guards say so
  const int64_t first = view.origin[axis], end = first + view.shape[axis];
  if (start < stop && (start < first || stop > end)) {
    fail(GT_AOT_VALUE_ERROR,
         formatted("'domain' must lie inside 'out', which has (%" PRId64 ", %" PRId64
                   ") along dimension %d, got (%" PRId64 ", %" PRId64 ")",
                   first, end, axis, start, stop));
  }
  if (start < stop) move_by(view, (start - first) * view.stride[axis]);
  view.shape[axis] = start < stop ? stop - start : 0;
  view.origin[axis] = start;
  return part;
}

int64_t lay_out(gt_aot_view& view, char order, const gt_aot_view* like) {
  int axes[GT_AOT_MAX_RANK];
  std::iota(axes, axes + view.rank, 0);
  if (like && order != 'C' && order != 'F') {
    sort_axes(axes, view.rank, like->stride);
  } else if (order != 'F') {
    std::reverse(axes, axes + view.rank);
  }
  int64_t count = 1;
  for (int d = 0; d < view.rank; ++d) {
    const int64_t extent = view.shape[axes[d]];
    if (extent < 0) give_up("a new array has a negative size");
    view.stride[axes[d]] = count;
    if (__builtin_mul_overflow(count, extent ? extent : 1, &count) || count >> 56)
      fail(GT_AOT_MEMORY_ERROR, "a new array is larger than any memory");
  }
  return count * api::DTYPES[view.dtype].size;
}

gt_aot_view reversed(const gt_aot_view& view) {
  gt_aot_view turned = view;
  for (int64_t* list : {turned.shape, turned.stride, turned.origin})
    std::reverse(list, list + view.rank);
  return turned;
}

gt_aot_view broadcast(const gt_aot_view& source, const gt_aot_view& target) {
  gt_aot_view wide = source;
  wide.rank = target.rank;
  bool does_fit = true;
  for (int d = 1; d <= std::max(source.rank, target.rank); ++d) {
    const int64_t extent = d <= source.rank ? source.shape[source.rank - d] : 1;
    const int axis = target.rank - d;
    does_fit &= extent == 1 || (axis >= 0 && extent == target.shape[axis]);
    if (axis < 0) continue;
    wide.shape[axis] = target.shape[axis];
    wide.stride[axis] = extent == 1 ? 0 : source.stride[source.rank - d];
  }
  if (does_fit) return wide;
  fail(GT_AOT_VALUE_ERROR,
       "an array " + describe_shape(source) + " cannot be copied into " + describe_shape(target));
}

Elements elements_of(const gt_aot_view& view) {
  Elements elements = {
      view.data, view.dtype, view.flags & GT_AOT_LOW_BIT_LOGICALS ? 1 : 0xff, {}, {}};
  std::copy_n(view.stride, view.rank, elements.stride);
  return elements;
}

Loops loops_over(const gt_aot_view& shape, const Elements& target, const Elements& source) {
  int axes[GT_AOT_MAX_RANK];
  sort_axes(axes, shape.rank, shape.stride);
  Loops loops = {0, {1}, target, source};
  for (int d = 0; d < shape.rank; ++d) {
    const int axis = axes[d], last = loops.rank - 1;
    if (shape.shape[axis] == 1) continue;
    if (last >= 0 && target.stride[axis] == loops.target.stride[last] * loops.shape[last] &&
        source.stride[axis] == loops.source.stride[last] * loops.shape[last]) {
      loops.shape[last] *= shape.shape[axis];
      continue;
    }
    loops.target.stride[loops.rank] = target.stride[axis];
    loops.source.stride[loops.rank] = source.stride[axis];
    loops.shape[loops.rank++] = shape.shape[axis];
  }
  loops.rank = std::max(loops.rank, 1);
  return loops;
}

}  // namespace gt_aot::steps
