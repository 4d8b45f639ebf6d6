#include <cstdio>
#include <nextmodel/stencils.hpp>

int main() {
  const int32_t c2e[] = {5, 6, 7, 7, 5, -1};
  const double flux[] = {10, 20, 30}, weights[] = {1, 2, 3, 4, 5, 6};
  double div[2];
  const auto up_to = [&](int end) {
    nextmodel::mesh::divergence(gt_aot::view(flux, {3}).with_origin({5}),
                                gt_aot::view(weights, {2, 3}), gt_aot::view(div, {2}), 0, end,
                                gt_aot::view(c2e, {2, 3}));
  };
  up_to(2);
  std::printf("%g %g\n", div[0], div[1]);
  try {
    up_to(3);
  } catch (const gt_aot::error& error) {
    std::puts(error.what());
  }
}
