// GT_AOT_CHECK=nan: fails a call that writes a NaN or an infinity.
#pragma once

#include "launch.hpp"

namespace gt_aot::api {

gt_aot_status launch_checking_nan(const Call& call, Launcher* launch);

}  // namespace gt_aot::api
