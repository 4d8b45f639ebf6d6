// Puts a kernel that does nothing behind each stencil whose table is named in TABLES.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <gt_aot/table.hpp>

extern "C" void idle_kernels() {
  for (char* name = strtok(getenv("TABLES"), " "); name; name = strtok(nullptr, " ")) {
    const auto* stencil = static_cast<const gt_aot::api::Stencil*>(dlsym(RTLD_DEFAULT, name));
    stencil->kernels[GT_AOT_CPU] = [](const gt_aot_launch*) { return GT_AOT_OK; };
  }
}
