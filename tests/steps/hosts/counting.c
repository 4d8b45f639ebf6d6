/* Prints how often the first two calls of each step allocate, and then the next ten. */
#include <stdio.h>
#include <stepped/steps.h>

void* __libc_malloc(size_t);
void* __libc_memalign(size_t, size_t);

static int count;

void* malloc(size_t bytes) { return ++count, __libc_malloc(bytes); }

int posix_memalign(void** memory, size_t alignment, size_t bytes) {
  return ++count, !(*memory = __libc_memalign(alignment, bytes));
}

static int answer(gt_aot_host_call* call, void* unused) {
  call->result = gt_aot_named_real("", 2);
  return 0;
}

int main(void) {
  gt_aot_step *advance, *adapt;
  stepped_aot_step_new("advance", &advance);
  stepped_aot_step_new("adapt", &adapt);
  stepped_aot_step_load(advance, "advance.state", GT_AOT_CPU);
  stepped_aot_step_load(adapt, "adapt.state", GT_AOT_CPU);
  stepped_aot_step_on(advance, "exchange", answer, NULL);
  const char* const names[] = {"start", "wait", "over_all_ranks"};
  for (int at = 0; at < 3; ++at) stepped_aot_step_on(adapt, names[at], answer, NULL);

  const gt_aot_value dt = gt_aot_named_real("dt", 0.5), limit = gt_aot_named_real("limit", 1);
  int cold = count = 0;
  for (int number = 0; number < 12; ++number) {
    if (number == 2) cold = count, count = 0;
    if (stepped_aot_step_run(advance, &dt, 1, NULL) || stepped_aot_step_run(adapt, &limit, 1, NULL))
      return fputs(stepped_last_error(), stderr), 1;
  }
  const int warm = count;
  printf("%d %d\n", cold, warm);
  return 0;
}
