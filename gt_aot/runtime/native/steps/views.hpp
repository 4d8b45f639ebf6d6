// Views of arrays, with NumPy's meaning. They touch no element.
#pragma once

#include "elements.hpp"

namespace gt_aot::steps {

// `letters` has one for each index: an integer takes one operand, and a slice three.
Array indexed(const Array& array, const char* letters, const Value* operands);
Array transposed(const Array& array, const Value* axes, int count);
Array without_domain(const Array& array);
// As `domain=` cuts it from the output of a field operator.
Array part_of(const Array& field, int axis, int64_t start, int64_t stop);

// Gives the view the strides of an array with no gaps, and returns its bytes. With `like`, the
// dimensions lie in the same order as that one's.
int64_t lay_out(gt_aot_view& view, char order, const gt_aot_view* like);
gt_aot_view reversed(const gt_aot_view& view);
// To the shape of `target`.
gt_aot_view broadcast(const gt_aot_view& source, const gt_aot_view& target);

Elements elements_of(const gt_aot_view& view);
// In the order of the target's memory, with dimensions merged where both allow it.
Loops loops_over(const gt_aot_view& shape, const Elements& target, const Elements& source);

}  // namespace gt_aot::steps
