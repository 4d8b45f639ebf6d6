// Takes a call that has passed the guards to its kernel.
#include "launch.hpp"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "booleans.hpp"
#include "loader.hpp"
#include "message.hpp"
#include "nan_check.hpp"
#include "profile.hpp"
#include "source_lines.hpp"
#include "table_entries.hpp"

namespace gt_aot::api {
namespace {

constexpr int64_t LEFT_ITS_SLICE = -(int64_t(1) << 62);  // as in lowering/bounds.py

enum Watch : unsigned { TABLES = 1, SYNC = 2, NAN_CHECK = 4, PROFILE = 8, UNREAD = 16 };
constexpr const char* CHECKS[] = {"tables", "sync", "nan"};

// What the environment asks for. It is read once, by the first call.
unsigned watches = UNREAD;
pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

bool read_watches(const Call& call) {
  const char* setting = getenv("GT_AOT_CHECK");
  unsigned found = 0;
  for (const char* at = setting ? setting : ""; *(at += strspn(at, ", "));) {
    const size_t length = strcspn(at, ", ");
    unsigned named = 0, bit = 1;
    for (const char* check : CHECKS) {
      if (length == strlen(check) && !strncasecmp(at, check, length)) named = bit;
      bit *= 2;
    }
    if (!named) {
      Message(call).text("GT_AOT_CHECK must be a list of nan, tables and sync, got \"%s\"",
                         setting);
      return false;
    }
    found |= named, at += length;
  }
  bool profiles;
  if (!start_profile(call, profiles)) return false;
  __atomic_store_n(&watches, found | PROFILE * profiles, __ATOMIC_RELEASE);
  return true;
}

GT_AOT_COLD gt_aot_kernel* first_call(const Call& call) {
  pthread_mutex_lock(&loading);
  gt_aot_kernel* kernel = watches != UNREAD || read_watches(call) ? load_kernel(call) : nullptr;
  __atomic_store_n(&call.stencil.kernels[call.device], kernel, __ATOMIC_RELEASE);
  pthread_mutex_unlock(&loading);
  return kernel;
}

gt_aot_kernel* kernel_of(const Call& call) {
  gt_aot_kernel* kernel = __atomic_load_n(&call.stencil.kernels[call.device], __ATOMIC_ACQUIRE);
  return kernel ? kernel : first_call(call);
}

GT_AOT_COLD void describe(const Call& call, const gt_aot_index_fault& fault) {
  const gt_aot_site& site = fault.site;
  Message message(call);
  if (site.line) message.text("on line %d of the stencil, ", site.line);
  if (fault.kind == GT_AOT_MASK_PICKS_OUTSIDE) {
    message.text("a `where` picks a value from outside ");
  } else if (fault.index == LEFT_ITS_SLICE) {
    message.text("an index lies outside its slice of ");
  } else {
    const bool counts_from_one = call.language == Language::fortran;
    message.text("index %" PRId64 " lies outside ",
                 int64_t(uint64_t(fault.index) + counts_from_one));
  }
  if (site.array < 0) {
    message.text("a temporary array of %" PRId64 " elements", fault.extent);
  } else if (fault.index == LEFT_ITS_SLICE) {
    message.argument(site.array);
  } else {
    message.argument(site.array).text(", whose shape ");
    message.list(site.array, call.arrays[site.array]->shape);
    message.text(" is too small for what the stencil touches");
    if (site.dimension >= 0) message.text(" along ").dimension(site.array, site.dimension);
  }
  message.text(". The call stopped there, and its outputs may be partly written");
  refer_to_line(message, call.stencil, site.line);
}

// A child must not inherit the lock from a thread that it does not have.
__attribute__((constructor)) void hold_lock_across_fork() {
  const auto unlock = [] { pthread_mutex_unlock(&loading); };
  pthread_atfork([] { pthread_mutex_lock(&loading); }, unlock, unlock);
}

GT_AOT_COLD gt_aot_status launch_watched(const Call& given) {
  Call call = given;
  if (!kernel_of(call)) return GT_AOT_RUNTIME_ERROR;
  call.synchronize |= bool(watches & SYNC);
  if (!call.stencil.bind) return launch_unwatched(call);  // a step's own work on the GPU
  if (watches & TABLES) {
    if (const gt_aot_status status = check_table_entries(call)) return status;
  }
  Launcher* const inner = watches & PROFILE ? launch_timed : launch_unwatched;
  return watches & NAN_CHECK ? launch_checking_nan(call, inner) : inner(call);
}

}  // namespace

gt_aot_status launch(const Call& call) {
  return __atomic_load_n(&watches, __ATOMIC_RELAXED) ? launch_watched(call)
                                                     : launch_unwatched(call);
}

gt_aot_status ask_device(const Call& call, gt_aot_service_request& request) {
  static gt_aot_kernel* kernels[2];
  Stencil service = {};
  service.name = call.stencil.name;
  service.entries[GT_AOT_CUDA] = GT_AOT_SERVICE_ENTRY;
  service.kernels = kernels;
  const gt_aot_scalar address = pack(&request);
  Call own = {service, nullptr, &address, nullptr, call.language};
  own.stream = call.stream, own.gpu = call.gpu, own.device = GT_AOT_CUDA;
  return launch_unwatched(own);
}

gt_aot_status launch_unwatched(const Call& call) {
  gt_aot_kernel* const kernel = kernel_of(call);
  if (!kernel) return GT_AOT_RUNTIME_ERROR;
  char fault[GT_AOT_FAULT_SIZE];
  fault[0] = '\0';
  gt_aot_launch arguments = {};
  arguments.arrays = call.arrays;
  arguments.scalars = call.scalars;
  arguments.sizes = call.sizes;
  arguments.stream = call.stream;
  arguments.device = call.gpu;
  arguments.synchronize = call.synchronize;
  arguments.fault = fault;
  gt_aot_index_fault index_fault;
  index_fault.kind = GT_AOT_NO_INDEX_FAULT;
  arguments.index_fault = &index_fault;
  arguments.array_count = call.stencil.array_count;
  arguments.is_in_place = call.is_in_place;
  const gt_aot_status status = kernel(&arguments);
  if (status == GT_AOT_OK) return status;
  if (index_fault.kind == GT_AOT_NO_INDEX_FAULT) {
    Message(call).text("%.*s", GT_AOT_FAULT_SIZE, fault);
  } else {
    describe(call, index_fault);
  }
  return status;
}

gt_aot_status run(const Stencil& stencil, const gt_aot_view* const* arrays,
                  const gt_aot_scalar* scalars, int64_t* sizes, const gt_aot_context* context) {
  Call call = {stencil, arrays, scalars, sizes, Language::c};
  if (context) {
    call.stream = context->stream;
    call.synchronize = context->flags & GT_AOT_SYNCHRONIZE;
    if (context->flags & GT_AOT_FROM_FORTRAN) call.language = Language::fortran;
  }
  if (const gt_aot_status status = check(call)) return status;
  return call.language == Language::fortran ? launch_with_plain_booleans(call) : launch(call);
}

}  // namespace gt_aot::api
