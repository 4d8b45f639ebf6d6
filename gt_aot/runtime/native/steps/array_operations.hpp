// Fills, copies and whole reductions, on the device that holds the array.
#pragma once

#include "elements.hpp"

namespace gt_aot::steps {

// The source has the target's shape, and does not overlap it.
void assign(const gt_aot_view& target, const Elements& source, const Setting& setting);

Reduction reduction_named(const char* name);
int dtype_of(Reduction kind, int array_dtype);
// `result` lies on the array's device. So do `parts`, which only a GPU needs.
void reduce(Reduction kind, const gt_aot_view& array, bool is_absolute, void* result, void* parts,
            const Setting& setting);

}  // namespace gt_aot::steps
