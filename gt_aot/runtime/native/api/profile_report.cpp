// A profile as a table, and as a trace in the JSON format that Perfetto reads.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile.hpp"

namespace gt_aot::api {
namespace {

constexpr const char* DEVICES[] = {"cpu", "cuda"};
constexpr char ENDING[] = "\n]}\n";

// Where another package of this process has just written its trace, ours joins it.
FILE* open_trace(const Profile& profile) {
  char header[64], found[64] = "";
  snprintf(header, sizeof header, "{\"pid\": %d, \"traceEvents\": [\n", getpid());
  if (FILE* const file = fopen(profile.file, "r+e")) {
    struct stat status;
    const bool is_ours = fgets(found, sizeof found, file) && !strcmp(found, header) &&
                         !fstat(fileno(file), &status) &&
                         status.st_mtim.tv_sec + 1e-9 * status.st_mtim.tv_nsec >= profile.start;
    if (is_ours && !fseek(file, -long(strlen(ENDING)), SEEK_END)) return file;
    fclose(file);
  }
  FILE* const file = fopen(profile.file, "we");
  if (!file) return nullptr;
  fprintf(file, R"(%s{"ph": "M", "name": "process_name", "pid": %d, "args": {"name": "rank %d"}})",
          header, getpid(), profile.rank < 0 ? 0 : profile.rank);
  return file;
}

struct Stream {
  uintptr_t handle;
  double busy_until;
};

// A GPU call is drawn from when it was queued, or else from the end of the one before it.
Interval on_its_stream(Interval call, List<Stream>& streams, FILE* file) {
  constexpr int FIRST_TRACK = 1 << 30;  // past every thread's number
  int64_t at = 0;
  while (at < streams.count && streams.items[at].handle != call.track) ++at;
  if (at == streams.count) {
    if (!streams.add({call.track, 0})) return call;
    fprintf(file,
            ",\n"
            R"({"ph": "M", "name": "thread_name", "pid": %d, "tid": %d,)"
            R"( "args": {"name": "CUDA stream %#)" PRIxPTR R"("}})",
            getpid(), FIRST_TRACK + int(at), call.track);
  }
  double& busy_until = streams.items[at].busy_until;
  if (call.start < busy_until) call.start = busy_until;
  busy_until = call.start + call.length;
  call.track = FIRST_TRACK + at;
  return call;
}

int64_t nanoseconds(double seconds) { return int64_t(seconds * 1e9); }

}  // namespace

void print_table(const Profile& profile) {
  double seconds = 0;
  for (const Total* each : profile.totals) seconds += each->seconds;
  char* text;
  size_t size;
  FILE* const table = open_memstream(&text, &size);  // one write, which other ranks do not split
  if (!table) return;
  fprintf(table, "gt-aot profile of %s", model.package);
  if (profile.rank >= 0) fprintf(table, ", rank %d", profile.rank);
  fprintf(table, ": %.6f s in stencils\n", seconds);
  fputs("   seconds  share      calls    us/call     GB/s  device  stencil\n", table);
  for (const Total* each : profile.totals) {
    const double own = each->seconds;
    fprintf(table, "%10.6f %5.1f%% %10" PRId64 " %10.1f %8.1f  %-6s  %s\n", own,
            own ? 100 * own / seconds : 0, each->calls, 1e6 * own / each->calls,
            own ? 1e-9 * each->bytes / own : 0, DEVICES[each->device], each->stencil->name);
  }
  if (!fclose(table)) fputs(text, stderr);
  free(text);
}

// Numbers are printed as integers, since the host's locale may have a decimal comma. A stencil's
// name is made of identifiers, and needs no escapes.
void write_trace(const Profile& profile) {
  FILE* const file = open_trace(profile);
  if (file) {
    const int process = getpid();
    for (const Total* each : profile.totals) {
      fprintf(file,
              ",\n"
              R"({"ph": "M", "name": "gt_aot_total", "pid": %d, "args": {"stencil": "%s",)"
              R"( "device": "%s", "calls": %)" PRId64 R"(, "nanoseconds": %)" PRId64
              R"(, "bytes": %.0f}})",
              process, each->stencil->name, DEVICES[each->device], each->calls,
              nanoseconds(each->seconds), each->bytes);
    }
    List<Stream> streams = {};
    for (Interval call : profile.intervals) {
      if (call.total->device == GT_AOT_CUDA) call = on_its_stream(call, streams, file);
      const int64_t start = nanoseconds(call.start);
      fprintf(file,
              ",\n"
              R"({"ph": "X", "name": "%s", "cat": "%s", "pid": %d, "tid": %d,)"
              R"( "ts": %)" PRId64 R"(e-3, "dur": %)" PRId64 "e-3}",
              call.total->stencil->name, DEVICES[call.total->device], process, int(call.track),
              start, nanoseconds(call.start + call.length) - start);
    }
    free(streams.items);
    fputs(ENDING, file);
  }
  if (!file || ferror(file) | fclose(file))
    fprintf(stderr, "gt-aot: cannot write the profile %s: %s\n", profile.file, strerror(errno));
}

}  // namespace gt_aot::api
