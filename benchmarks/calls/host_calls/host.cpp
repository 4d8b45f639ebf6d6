// host KERNEL_LIBRARY ENTRY: prints the time of the bare kernel, then of the guarded call.
#include <dlfcn.h>
#include <gt_aot/launch.h>

#include <cstdio>
#include <smallest/stencils.hpp>

#include "timing.hpp"

int main(int, char** argv) {
  double u[16] = {1}, out[16] = {};
  volatile int n = 4;

  const int64_t sizes[] = {4, 4};
  const gt_aot_view views[] = {gt_aot_make_view(u, GT_AOT_FLOAT64, 2, sizes),
                               gt_aot_make_view(out, GT_AOT_FLOAT64, 2, sizes)};
  const gt_aot_view* arrays[] = {&views[0], &views[1]};
  gt_aot_scalar factor;
  factor.real = 2;
  char fault[GT_AOT_FAULT_SIZE];
  const gt_aot_launch launch = {arrays, &factor, sizes, nullptr, -1, 0, fault};
  auto* kernel = reinterpret_cast<gt_aot_kernel*>(dlsym(dlopen(argv[1], RTLD_NOW), argv[2]));

  std::printf("%f\n", best_time(500'000, [&] { kernel(&launch); }));
  if (out[0] != 2) return 1;
  std::printf("%f\n", best_time(500'000, [&] {
                smallest::ops::corner(gt_aot::view(u, {n, n}), gt_aot::view(out, {n, n}), 3.0);
              }));
  return out[0] != 3;
}
