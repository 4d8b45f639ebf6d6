// The layers of a launch below `launch`, which puts the checks and the profile around them.
#pragma once

#include <gt_aot/device_service.h>

#include <gt_aot/table.hpp>

namespace gt_aot::api {

using Launcher = gt_aot_status(const Call&);

// Runs the kernel, and nothing else.
gt_aot_status launch_unwatched(const Call& call);

// On the call's GPU and stream. A failure sets the message, in the name of the call's stencil.
gt_aot_status ask_device(const Call& call, gt_aot_service_request& request);

}  // namespace gt_aot::api
