#include <nextmodel/stencils.h>
#include <stdio.h>

int main(void) {
  int32_t entries[] = {0, 1, 2, 2, 0, -1};
  double fluxes[] = {10, 20, 30}, factors[] = {1, 2, 3, 4, 5, 6}, sums[2];
  const gt_aot_view flux = {
      .data = fluxes, .dtype = GT_AOT_FLOAT64, .rank = 1, .shape = {3}, .stride = {1}};
  const gt_aot_view div = {
      .data = sums, .dtype = GT_AOT_FLOAT64, .rank = 1, .shape = {2}, .stride = {1}};
  const gt_aot_view weights = {
      .data = factors, .dtype = GT_AOT_FLOAT64, .rank = 2, .shape = {2, 3}, .stride = {3, 1}};
  const gt_aot_view c2e = {
      .data = entries, .dtype = GT_AOT_INT32, .rank = 2, .shape = {2, 3}, .stride = {3, 1}};
  if (nextmodel_mesh_divergence(&flux, &weights, &div, 0, 2, &c2e, NULL)) return 1;
  printf("%g %g\n", sums[0], sums[1]);
  if (nextmodel_mesh_divergence(&flux, &weights, &div, 0, 3, &c2e, NULL) != GT_AOT_VALUE_ERROR) {
    return 1;
  }
  puts(nextmodel_last_error());
  return 0;
}
