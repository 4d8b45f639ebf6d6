/* A host of version 1 of the C ABI. It includes none of today's headers. */
#include <stdint.h>
#include <stdio.h>

typedef struct {
  void* data;
  int32_t dtype, device, rank, flags;
  int64_t base, shape[8], stride[8], origin[8];
} view;
typedef struct {
  void* stream;
  int64_t flags;
} context;

int hand_ops_scale(const view* u, const view* out, double factor, const context*);
int hand_ops_neighbour_sum(const view* cells, const view* edges, const view* e2c, const context*);
const char* hand_last_error(void);
__asm__(".symver hand_ops_scale, hand_ops_scale@GT_AOT_ABI_1");

int main(void) {
  double values[] = {1, 2, 4}, results[3];
  int32_t entries[] = {3, 0};
  const context defaults = {0, 0};
  view u = {values, 11, 0, 2, 1, 0, {1, 3}, {3, 1}, {0}}, out = u;
  const view cells = {values, 11, 0, 1, 0, 0, {3}, {1}, {1}};
  const view edges = {results, 11, 0, 1, 0, 0, {1}, {1}, {0}};
  const view table = {entries, 4, 0, 2, 0, 1, {1, 2}, {2, 1}, {0}};

  out.data = results;
  printf("%d ", hand_ops_scale(&u, &out, 3, &defaults));
  printf("%.14s ", hand_last_error());
  out.flags = 0;
  printf("%d ", hand_ops_scale(&u, &out, 3, 0));
  printf("%d ", hand_ops_neighbour_sum(&cells, &edges, &table, 0));
  printf("%g %g\n", results[0], results[2]);
  return 0;
}
