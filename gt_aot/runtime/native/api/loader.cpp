#include "loader.hpp"

#include <dlfcn.h>
#include <fenv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checksum.hpp"
#include "cpu_features.hpp"
#include "message.hpp"

namespace gt_aot::api {
namespace {

char folder[PATH_MAX];
void* libraries[2];

// At load time, since a relative path would not outlast a change of directory.
__attribute__((constructor)) void find_own_folder() {
  Dl_info own;
  if (!dladdr(reinterpret_cast<void*>(&find_own_folder), &own)) return;
  if (own.dli_fname[0] == '/' || !realpath(own.dli_fname, folder)) {
    snprintf(folder, sizeof folder, "%s", own.dli_fname);
  }
  char* slash = strrchr(folder, '/');
  *(slash ? slash + 1 : folder) = '\0';
}

// Counts the level's features that have this support, and names them if there is a message.
int count_features(const CpuLevel& level, Support support, Message* message = nullptr) {
  int count = 0;
  for (const char* at = level.features; *at; at += strspn(at, " ")) {
    const int length = int(strcspn(at, " "));
    if (cpu_support(at, length) == support) {
      const int prefix = int(strspn(at, "_")), suffix = at[length - 1] == '_' ? 2 : 0;
      if (message)
        message->text("%s%.*s", count ? ", " : "", length - prefix - suffix, at + prefix);
      ++count;
    }
    at += length;
  }
  return count;
}

void name_this_cpu(Message& message) {
  message.text("this CPU");
  FILE* info = fopen("/proc/cpuinfo", "re");
  if (!info) return;
  char line[256], name[128];
  while (fgets(line, sizeof line, info)) {
    if (sscanf(line, "model name : %127[^\n]", name) != 1) continue;
    message.text(" (%s)", name);
    break;
  }
  fclose(info);
}

void name_what_is_lacking(Message& message, const CpuLevel& level) {
  message.text(" For \"%s\" it lacks ", level.name);
  count_features(level, Support::absent, &message);
  message.text(".");
}

const CpuLevel* requested_level(const Call& call, const char* name) {
  for (int i = 0; i < model.cpu_level_count; ++i) {
    const CpuLevel& level = model.cpu_levels[i];
    if (strcmp(level.name, name)) continue;
    if (!count_features(level, Support::absent)) return &level;
    Message message(call);
    name_this_cpu(message.text("GT_AOT_USE_CPU=%s asks for code that ", name));
    name_what_is_lacking(message.text(" cannot run."), level);
    message.text(" Unset GT_AOT_USE_CPU");
    return nullptr;
  }
  Message message(call);
  message.text("GT_AOT_USE_CPU=%s names a level that was not built. %s has", name, model.package);
  for (int i = 0; i < model.cpu_level_count; ++i) {
    message.text("%s \"%s\"", i ? "," : "", model.cpu_levels[i].name);
  }
  message.text(". Choose one of those, or add it to `cpu-arch` in [tool.gt-aot]");
  return nullptr;
}

const CpuLevel* best_level(const Call& call) {
  const CpuLevel* best = nullptr;
  int most = -1;
  for (int i = 0; i < model.cpu_level_count; ++i) {
    const CpuLevel& level = model.cpu_levels[i];
    const int present = count_features(level, Support::present);
    if (present < most || count_features(level, Support::absent)) continue;
    best = &level;
    most = present;
  }
  if (best) return best;
  Message message(call);
  name_this_cpu(message.text("%s was built for no level that ", model.package));
  message.text(" can run.");
  for (int i = 0; i < model.cpu_level_count; ++i)
    name_what_is_lacking(message, model.cpu_levels[i]);
  message.text(" Build on this machine, or add a lower level to `cpu-arch` in [tool.gt-aot]");
  return nullptr;
}

void* open_library(const Call& call) {
  const char* file = model.cuda_library;
  if (call.device == GT_AOT_CPU) {
    const char* request = getenv("GT_AOT_USE_CPU");
    const CpuLevel* level = request && *request ? requested_level(call, request) : best_level(call);
    if (!level) return nullptr;
    file = level->library;
  }
  char path[PATH_MAX + NAME_MAX];
  snprintf(path, sizeof path, "%s%s", folder, file);
  // The digits are filled in after the link, so no optimiser may read them.
  const char* volatile digits = file + strlen(file) + 1;
  if (!has_checksum(path, digits)) {
    Message(call).text(
        "%s is damaged, or from another build. If %s was built again, restart this program. "
        "Otherwise install it again",
        path, model.package);
    return nullptr;
  }

  // A library's start-up code may raise floating-point exceptions, or turn on flush-to-zero.
  fenv_t environment;
  feholdexcept(&environment);
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  fesetenv(&environment);

  if (!library) {
    Message(call).text("cannot load the kernels: %s. Make that file available, or install %s again",
                       dlerror(), model.package);
  }
  return library;
}

}  // namespace

const char* own_folder() { return folder; }

gt_aot_kernel* load_kernel(const Call& call) {
  void*& library = libraries[call.device];
  if (!library && !(library = open_library(call))) return nullptr;
  void* entry = dlsym(library, call.stencil.entries[call.device]);
  if (!entry) {
    Message(call).text("the kernel library is from another build: %s. Install %s again", dlerror(),
                       model.package);
  }
  return reinterpret_cast<gt_aot_kernel*>(entry);
}

}  // namespace gt_aot::api
