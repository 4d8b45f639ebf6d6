#include <stdio.h>
#include <stepped/steps.h>

#define ROWS 6
#define COLUMNS 5

static int exchange(gt_aot_host_call* call, void* is_down) {
  if (*(int*)is_down) return snprintf(call->message, sizeof call->message, "the link is down");
  for (int at = 0; at < call->count; ++at) {
    if (call->arguments[at].kind != GT_AOT_ARRAY) continue;
    double* values = call->arguments[at].view.data;
    memcpy(values, values + (ROWS - 2) * COLUMNS, sizeof(double[COLUMNS]));
  }
  return 0;
}

int main(void) {
  double tracer[ROWS * COLUMNS], now[ROWS * COLUMNS] = {0};
  for (int at = 0; at < ROWS * COLUMNS; ++at) tracer[at] = at;
  const int64_t shape[] = {ROWS, COLUMNS};
  const gt_aot_view into = gt_aot_make_view(now, GT_AOT_FLOAT64, 2, shape);
  const gt_aot_value rate = gt_aot_named_real("rate", 0.25);
  gt_aot_value peak;
  int is_down = 0;

  gt_aot_step* step;
  int status = stepped_aot_step_new("advance", &step) ||
               stepped_aot_step_load(step, "advance.state", GT_AOT_CPU) ||
               stepped_aot_step_on(step, "exchange", exchange, &is_down) ||
               stepped_aot_step_set(step, &rate, NULL);
  for (int number = 0; number < 3 && !status; ++number) {
    const gt_aot_value keywords[] = {
        gt_aot_named_real("dt", 0.5),
        gt_aot_named_array("tracer", gt_aot_make_view(tracer, GT_AOT_FLOAT64, 2, shape)),
        gt_aot_named_truth("is_first", number == 0),
    };
    status = stepped_aot_step_run(step, keywords, 3, NULL);
  }
  if (status || stepped_aot_step_read(step, "now_u", &into, NULL) ||
      stepped_aot_step_get(step, "peak", &peak, NULL)) {
    return puts(stepped_last_error());
  }
  for (int at = 0; at < ROWS * COLUMNS; ++at) printf("%.17g\n", now[at]);
  for (int at = 0; at < ROWS * COLUMNS; ++at) printf("%.17g\n", tracer[at]);
  printf("%.17g\n", peak.real);

  is_down = 1;
  const gt_aot_value dt = gt_aot_named_integer("dt", 1);
  if (stepped_aot_step_run(step, &dt, 1, NULL) == GT_AOT_RUNTIME_ERROR) puts(stepped_last_error());
  stepped_aot_step_free(step);
  return 0;
}
