#include "profile.hpp"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "message.hpp"
#include "span_copy.hpp"

namespace gt_aot::api {
namespace {

constexpr int64_t MOST_INTERVALS = 1'000'000;
constexpr int MOST_PENDING = 1024;
constexpr const char* RANK_VARIABLES[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                          "PALS_RANKID", "SLURM_PROCID"};

// A GPU call whose time is not known yet. The host does not wait for it.
struct Pending {
  Total* total;
  gt_aot_service_request timer;
  void* stream;
  int gpu;
  double queued;
};

Profile profile;
pid_t owner;  // a forked child has a copy of all this, and must leave it alone
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
void* tree_of_totals;
Pending* pending;  // a ring
int64_t oldest, newest;

double seconds_on(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Null where memory has run out.
Total* counted(const Call& call) {
  const auto order = [](const void* left, const void* right) {
    const auto key = [](const void* total) {
      const Total& own = *static_cast<const Total*>(total);
      return uintptr_t(own.stencil) + own.device;
    };
    return (key(left) > key(right)) - (key(left) < key(right));
  };
  const Total blank = {&call.stencil, call.device, 0, 0, 0};
  void* const node = tfind(&blank, &tree_of_totals, order);
  Total* const total =
      node ? *static_cast<Total**>(node) : static_cast<Total*>(malloc(sizeof blank));
  if (!total) return nullptr;
  if (!node) {
    *total = blank;
    if (!profile.totals.add(total) || !tsearch(total, &tree_of_totals, order)) return nullptr;
  }
  ++total->calls;
  for (int at = 0; at < call.stencil.array_count; ++at) {
    const ArraySpec& spec = call.stencil.arrays[at];
    if (spec.traits & UNUSED) continue;
    const gt_aot_view& view = *call.arrays[at];
    double bytes = DTYPES[spec.dtype].size;
    for (int d = 0; d < spec.rank; ++d) bytes *= view.stride[d] ? view.shape[d] : view.shape[d] > 0;
    total->bytes += bytes;
  }
  return total;
}

void note(Total& total, uintptr_t track, double start, double length) {
  total.seconds += length;
  if (profile.file && profile.intervals.count < MOST_INTERVALS)
    profile.intervals.add({&total, track, start, length});
}

// Notes the GPU calls that have ended, and waits until no more than `most` are left.
void collect(int64_t most) {
  for (; oldest < newest; ++oldest) {
    Pending& each = pending[oldest % MOST_PENDING];
    Call call = {*each.total->stencil, nullptr, nullptr, nullptr, Language::c};
    call.gpu = each.gpu;
    each.timer.service = GT_AOT_READ_TIMER;
    each.timer.waits = newest - oldest > most;
    if (ask_device(call, each.timer)) continue;  // the stream reports such a fault to its owner
    if (each.timer.is_declined) return;
    note(*each.total, uintptr_t(each.stream), each.queued, each.timer.seconds);
  }
}

template <class Work>
void locked(const Work& work) {
  if (getpid() != owner) return;
  pthread_mutex_lock(&mutex);
  work();
  pthread_mutex_unlock(&mutex);
}

void report() {
  locked([] {
    if (!profile.totals.count) return;
    qsort(profile.totals.items, profile.totals.count, sizeof(Total*), [](auto left, auto right) {
      const auto seconds = [](const void* at) {
        return (*static_cast<Total* const*>(at))->seconds;
      };
      return (seconds(left) < seconds(right)) - (seconds(left) > seconds(right));
    });
    if (!profile.file || profile.rank <= 0) print_table(profile);
    if (profile.file) write_trace(profile);
  });
}

gt_aot_status launch_timed_on_gpu(const Call& call) {
  Pending timed = {nullptr, {}, call.stream, call.gpu, seconds_on(CLOCK_MONOTONIC)};
  timed.timer.service = GT_AOT_START_TIMER;
  timed.timer.name = call.stencil.name;
  if (const gt_aot_status status = ask_device(call, timed.timer)) return status;
  const gt_aot_status status = launch_unwatched(call);
  if (timed.timer.is_declined) return status;
  timed.timer.service = GT_AOT_STOP_TIMER;
  if (ask_device(call, timed.timer) || status) return status ? status : GT_AOT_RUNTIME_ERROR;
  locked([&] {
    // Registered after CUDA's own handler, this one runs before CUDA shuts down.
    if (!pending && (pending = static_cast<Pending*>(malloc(MOST_PENDING * sizeof timed))))
      atexit([] { locked([] { collect(0); }); });
    collect(MOST_PENDING - 1);
    if (pending && (timed.total = counted(call))) pending[newest++ % MOST_PENDING] = timed;
  });
  return status;
}

// It is made absolute, since the model may change its folder.
bool choose_file(const Call& call, const char* setting) {
  const Buffer current = {*setting == '/' ? strdup("") : getcwd(nullptr, 0)};
  char rank[32] = "";
  if (profile.rank >= 0) snprintf(rank, sizeof rank, ".rank%d", profile.rank);
  const char* const folder = static_cast<char*>(current.data);
  const int stem = strlen(setting) - strlen(".json");
  FILE* file = nullptr;
  if (folder && asprintf(&profile.file, "%s/%.*s%s.json", folder, stem, setting, rank) > 0)
    file = fopen(profile.file, "ae");
  if (file) return fclose(file), true;
  Message(call).text("GT_AOT_PROFILE names %s, which cannot be written: %s", setting,
                     strerror(errno));
  return false;
}

}  // namespace

bool start_profile(const Call& call, bool& is_wanted) {
  const char* const setting = getenv("GT_AOT_PROFILE");
  if (!(is_wanted = setting && *setting && strcmp(setting, "0"))) return true;
  profile = {};
  profile.rank = -1;
  for (const char* name : RANK_VARIABLES)
    if (const char* value = getenv(name); value && profile.rank < 0) profile.rank = atoi(value);
  if (strcmp(setting, "1")) {
    const char* const suffix = strrchr(setting, '.');
    if (!suffix || strcmp(suffix, ".json")) {
      Message(call).text("GT_AOT_PROFILE must be 0, 1 or FILE.json, got \"%s\"", setting);
      return false;
    }
    if (!choose_file(call, setting)) return false;
  }
  profile.start = seconds_on(CLOCK_REALTIME_COARSE);
  owner = getpid();
  atexit(report);
  return true;
}

gt_aot_status launch_timed(const Call& call) {
  if (call.device == GT_AOT_CUDA) return launch_timed_on_gpu(call);
  const double start = seconds_on(CLOCK_MONOTONIC);
  const gt_aot_status status = launch_unwatched(call);
  const double length = seconds_on(CLOCK_MONOTONIC) - start;
  static thread_local const uintptr_t thread = syscall(SYS_gettid);
  locked([&] {
    if (Total* const total = status ? nullptr : counted(call)) note(*total, thread, start, length);
  });
  return status;
}

}  // namespace gt_aot::api
