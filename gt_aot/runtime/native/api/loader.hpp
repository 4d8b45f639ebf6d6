// Opens the kernel library that this machine can run, when a call first needs it.
#pragma once

#include <gt_aot/table.hpp>

namespace gt_aot::api {

// Null, with the message set, where there is none. The caller holds the lock of `launch`.
gt_aot_kernel* load_kernel(const Call& call);

// Of the API library. It ends in a slash.
const char* own_folder();

}  // namespace gt_aot::api
