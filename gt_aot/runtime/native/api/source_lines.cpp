#include "source_lines.hpp"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loader.hpp"

namespace gt_aot::api {
namespace {

// A row holds a stencil, an output or nothing, line numbers and a file, separated by tabs.
template <class Use>
void with_row(const Stencil& stencil, const char* output, const Use& use) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s../%s", own_folder(), model.source_lines);
  FILE* const table = fopen(path, "re");
  if (!table) return;
  char* row = nullptr;
  for (size_t capacity = 0; getline(&row, &capacity, table) > 0;) {
    char *rest = row, *fields[4];
    for (char*& field : fields) field = strsep(&rest, "\t\n");
    if (fields[3] && !strcmp(fields[0], stencil.name) && !strcmp(fields[1], output))
      use(fields[3], fields[2]);
  }
  free(row);
  fclose(table);
}

}  // namespace

void refer_to_line(Message& message, const Stencil& stencil, int line) {
  with_row(stencil, "", [&](const char* file, const char* first) {
    message.text(". See %s:%d", file, atoi(first) + (line ? line - 1 : 0));
  });
}

void refer_to_writes(Message& message, const Stencil& stencil, int array) {
  with_row(stencil, stencil.arrays[array].name,
           [&](const char* file, const char* lines) { message.text(". See %s:%s", file, lines); });
}

}  // namespace gt_aot::api
