// Launches a kernel that does nothing, through the test for checks and around it.
#include <cstdio>

#include "host_calls/timing.hpp"
#include "launch.hpp"

using namespace gt_aot::api;

const Model gt_aot::api::model = {"idle", nullptr, 0, "", "", false};

int main() {
  gt_aot_kernel* kernels[2] = {};
  Stencil stencil = {};
  stencil.name = "idle", stencil.kernels = kernels;
  const Call call = {stencil, nullptr, nullptr, nullptr, Language::c};
  launch(call);  // reads the environment, and finds no library
  kernels[GT_AOT_CPU] = [](const gt_aot_launch*) -> gt_aot_status { return GT_AOT_OK; };
  if (launch(call)) return std::puts(last_error()), 1;
  const double with = best_time(5'000'000, [&] { launch(call); });
  const double without = best_time(5'000'000, [&] { launch_unwatched(call); });
  std::printf("%.2f ns with the test, %.2f ns without: %+.2f ns\n", with, without, with - without);
}
