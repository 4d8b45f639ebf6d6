#include <hand/stencils.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(test) ((test) ? (void)0 : fail(__LINE__))
#define REFUSED(call, status, words) CHECK((call) == (status) && strstr(hand_last_error(), words))

static void fail(int line) {
  printf("line %d; last error: %s\n", line, hand_last_error());
  exit(1);
}

static void* fail_in_another_thread(void* unused) {
  CHECK(!strcmp(hand_last_error(), ""));
  REFUSED(hand_ops_fail(GT_AOT_MEMORY_ERROR, NULL), GT_AOT_MEMORY_ERROR, "100% broken");
  return unused;
}

int main(void) {
  const int64_t shape[] = {2, 3}, none[] = {0, 3}, one[] = {1}, six[] = {6};
  const double values[] = {1, 2, 3, 4, 5, 6};
  double results[6] = {0};
  const gt_aot_view u = gt_aot_make_view(values, GT_AOT_FLOAT64, 2, shape);
  const gt_aot_view out = gt_aot_make_view(results, GT_AOT_FLOAT64, 2, shape);
  gt_aot_view bad;

  CHECK(hand_abi_version() == GT_AOT_ABI_VERSION);
  CHECK(hand_ops_scale(&u, &out, 3, NULL) == GT_AOT_OK && results[5] == 18);
  CHECK(hand_ops_scaled(&u, 4, &out, NULL) == GT_AOT_OK && results[5] == 24);

  bad = gt_aot_make_view(NULL, GT_AOT_FLOAT64, 2, none);
  CHECK(hand_ops_scale(&bad, &bad, 1, NULL) == GT_AOT_OK);
  bad = gt_aot_make_view(NULL, GT_AOT_FLOAT64, 2, shape);
  REFUSED(hand_ops_scale(&bad, &out, 1, NULL), GT_AOT_VALUE_ERROR, "null pointer");
  REFUSED(hand_ops_scale(NULL, &out, 1, NULL), GT_AOT_TYPE_ERROR, "'u' must be a view");
  bad = u, bad.dtype = 99;
  REFUSED(hand_ops_scale(&bad, &out, 1, NULL), GT_AOT_TYPE_ERROR, "got an unknown dtype");
  bad = u, bad.device = 7;
  REFUSED(hand_ops_scale(&bad, &out, 1, NULL), GT_AOT_TYPE_ERROR, "got device 7");
  bad = u, bad.rank = 1000;
  REFUSED(hand_ops_scale(&bad, &out, 1, NULL), GT_AOT_VALUE_ERROR, "got 1000");
  bad = u, bad.shape[0] = -1;
  REFUSED(hand_ops_scale(&bad, &out, 1, NULL), GT_AOT_VALUE_ERROR, "negative extent");
  bad = u, bad.shape[0] = INT64_MAX;
  REFUSED(hand_ops_scale(&bad, &out, 1, NULL), GT_AOT_OVERFLOW_ERROR, "more memory");
  bad = u, bad.stride[0] = INT64_MIN;
  REFUSED(hand_ops_scale(&bad, &out, 1, NULL), GT_AOT_OVERFLOW_ERROR, "more memory");
  bad = out, bad.shape[0] = 1;
  REFUSED(hand_ops_scaled(&u, 1, &bad, NULL), GT_AOT_VALUE_ERROR, "'result' has shape (1, 3)");
  REFUSED(hand_ops_scaled(&out, 1, &out, NULL), GT_AOT_VALUE_ERROR, "shares memory");
  CHECK(results[5] == 24);

  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, fail_in_another_thread, NULL) &&
        !pthread_join(thread, NULL));
  CHECK(strstr(hand_last_error(), "shares memory"));

  gt_aot_complex128 number = {1, 2}, echoed;
  gt_aot_view result = gt_aot_make_view(&echoed, GT_AOT_COMPLEX128, 1, one);
  CHECK(hand_ops_echo_complex128(number, &result, NULL) == GT_AOT_OK && echoed.im == 2);

  int64_t seen[6];
  gt_aot_view flat = gt_aot_make_view(values, GT_AOT_FLOAT64, 1, six);
  gt_aot_view report = gt_aot_make_view(seen, GT_AOT_INT64, 1, six);
  const gt_aot_context context = {(void*)42, GT_AOT_SYNCHRONIZE};
  flat.device = report.device = GT_AOT_CUDA;
  CHECK(hand_ops_probe(&flat, &report, &context) == GT_AOT_OK);
  CHECK(seen[0] == 3 && seen[1] == 42 && seen[2] == -1 && seen[3] == 1);

  puts("passed");
  return 0;
}
