/* Makes the views that stencils take. C99. */
#ifndef GT_AOT_VIEW_H
#define GT_AOT_VIEW_H

#include <gt_aot/abi.h>

/* A view of host memory in C order, with origin and base 0. Set any field afterwards. */
static inline gt_aot_view gt_aot_make_view(const void* data, gt_aot_dtype dtype, int rank,
                                           const int64_t* shape) {
  gt_aot_view view = {
      (void*)(uintptr_t)data, (int32_t)dtype, GT_AOT_CPU, rank, 0, 0, {0}, {0}, {0}};
  uint64_t stride = 1;
  for (int d = rank <= GT_AOT_MAX_RANK ? rank - 1 : -1; d >= 0; --d) {
    view.shape[d] = shape[d];
    view.stride[d] = (int64_t)stride;
    stride *= (uint64_t)shape[d];
  }
  return view;
}

#endif
