// Calls one stencil through the C and the C++ interface. Prints two sums, then a refusal.
#include <cartesian/stencils.hpp>
#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  std::vector<double> q(6 * 6 * 2), out(4 * 3 * 2);
  for (std::size_t n = 0; n < q.size(); ++n) q[n] = double(n * n);
  const auto with_halo = gt_aot::view(q.data(), {6, 6, 2}).with_origin({-2, -1, 0});
  const auto inside = gt_aot::view(out.data(), {4, 3, 2});
  cartesian::calls::smooth(with_halo, inside, 0.25, 4, 3, 2);
  std::printf("%.17g\n", std::accumulate(out.begin(), out.end(), 0.0));

  const gt_aot_view a = {q.data(), GT_AOT_FLOAT64, GT_AOT_CPU, 3,          0,
                         0,        {6, 6, 2},      {12, 2, 1}, {-2, -1, 0}};
  const gt_aot_view b = {out.data(), GT_AOT_FLOAT64, GT_AOT_CPU, 3, 0, 0, {4, 3, 2}, {6, 2, 1}, {}};
  if (cartesian_calls_smooth(&a, &b, 0.5, 4, 3, 2, nullptr) != GT_AOT_OK) return 1;
  std::printf("%.17g\n", std::accumulate(out.begin(), out.end(), 0.0));

  try {
    cartesian::calls::smooth(with_halo, inside, 0.25, 4, 4, 2);
  } catch (const gt_aot::error& error) {
    std::puts(error.what());
  }
}
