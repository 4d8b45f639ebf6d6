// The kernels of handmade.py. Those for "cuda" are the same, and take host memory for a device's.
#include <fenv.h>
#include <gt_aot/launch.h>
#include <stdio.h>
#include <string.h>

template <class T>
static T& at(const gt_aot_view* view, int64_t i, int64_t j = 0) {
  return static_cast<T*>(view->data)[i * view->stride[0] + (j ? j * view->stride[1] : 0)];
}

// What a library's start-up code can do to a host, and the loader must undo.
__attribute__((constructor)) static void disturb_floating_point() {
  feraiseexcept(FE_INVALID);
  fesetround(FE_UPWARD);
}

extern "C" {

gt_aot_status nothing(const gt_aot_launch*) { return GT_AOT_OK; }

gt_aot_status scale(const gt_aot_launch* launch) {
  const gt_aot_view *u = launch->arrays[0], *out = launch->arrays[1];
  for (int64_t i = 0; i < u->shape[0]; ++i) {
    for (int64_t j = 0; j < u->shape[1]; ++j) {
      at<double>(out, i, j) = launch->scalars[0].real * at<double>(u, i, j);
    }
  }
  return GT_AOT_OK;
}

gt_aot_status echo(const gt_aot_launch* launch) {
  const int sizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16};
  memcpy(launch->arrays[0]->data, launch->scalars[0].bytes, sizes[launch->arrays[0]->dtype]);
  return GT_AOT_OK;
}

gt_aot_status negate(const gt_aot_launch* launch) {
  for (int64_t i = 0; i < launch->arrays[0]->shape[0]; ++i) {
    at<uint8_t>(launch->arrays[1], i) = at<uint8_t>(launch->arrays[0], i) ^ 1;
  }
  return GT_AOT_OK;
}

gt_aot_status neighbour_sum(const gt_aot_launch* launch) {
  const gt_aot_view *cells = launch->arrays[0], *edges = launch->arrays[1];
  const gt_aot_view* table = launch->arrays[2];
  for (int64_t edge = 0; edge < edges->shape[0]; ++edge) {
    double sum = 0;
    for (int64_t n = 0; n < 2; ++n) {
      const int64_t cell = at<int32_t>(table, edge, n) - table->base;
      if (cell >= 0) sum += at<double>(cells, cell - cells->origin[0]);
    }
    at<double>(edges, edge) = sum;
  }
  return GT_AOT_OK;
}

gt_aot_status probe(const gt_aot_launch* launch) {
  const gt_aot_view* u = launch->arrays[0];
  const int64_t seen[] = {LIBRARY,          int64_t(launch->stream),
                          launch->device,   launch->synchronize,
                          int64_t(u->data), u->stride[0]};
  for (int i = 0; i < 6; ++i) at<int64_t>(launch->arrays[1], i) = seen[i];
  return GT_AOT_OK;
}

gt_aot_status fail(const gt_aot_launch* launch) {
  snprintf(launch->fault, GT_AOT_FAULT_SIZE, "100%% broken");
  return gt_aot_status(launch->scalars[0].bytes[0]);
}
}
