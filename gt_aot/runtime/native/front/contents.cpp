#include "contents.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

#include <gt_aot/binding.hpp>

#include "message.hpp"

namespace gt_aot::front {
namespace {

struct Buffer {
  void* data = nullptr;
  ~Buffer() { free(data); }
};

// Calls `visit` with each element's offset, until it returns false.
template <class Visit>
bool all_offsets(const gt_aot_view& view, const Visit& visit, int d = 0, int64_t start = 0) {
  if (view.rank == 0) return visit(0);
  const bool innermost = d == view.rank - 1;
  for (int64_t i = 0; i < view.shape[d]; ++i) {
    const int64_t offset = start + i * view.stride[d];
    if (!(innermost ? visit(offset) : all_offsets(view, visit, d + 1, offset))) return false;
  }
  return true;
}

// Points `view` at new memory of the same span. Returns where the old span starts, or null.
char* allocate_span(gt_aot_view& view, Buffer& buffer, int64_t& bytes) {
  const int64_t size = DTYPES[view.dtype].size;
  int64_t below = 0;
  bytes = size;
  for (int d = 0; d < view.rank; ++d) {
    const int64_t reach = (view.shape[d] - 1) * view.stride[d] * size;
    below += reach < 0 ? -reach : 0;
    bytes += reach < 0 ? -reach : reach;
  }
  if (!(buffer.data = malloc(bytes))) return nullptr;
  char* source = static_cast<char*>(view.data) - below;
  view.data = static_cast<char*>(buffer.data) + below;
  return source;
}

gt_aot_status refuse_memory(const Call& call, int array) {
  return Message(call).text("no memory for a copy of ").argument(array).as(GT_AOT_MEMORY_ERROR);
}

// Through the driver, which whoever made a device array has loaded.
bool copy_from_gpu(void* host, const void* device, size_t bytes, void* stream) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!driver) return false;
  using Wait = int(void*);
  using Copy = int(void*, const void*, size_t);
  Wait* wait = reinterpret_cast<Wait*>(dlsym(driver, "cuStreamSynchronize"));
  Copy* copy = reinterpret_cast<Copy*>(dlsym(driver, "cuMemcpyDtoH_v2"));
  const bool done = wait && copy && wait(stream) == 0 && copy(host, device, bytes) == 0;
  dlclose(driver);
  return done;
}

int64_t entry_at(const gt_aot_view& table, int64_t offset) {
  switch (table.dtype) {
    case GT_AOT_INT8:
      return static_cast<const int8_t*>(table.data)[offset];
    case GT_AOT_INT16:
      return static_cast<const int16_t*>(table.data)[offset];
    case GT_AOT_INT32:
      return static_cast<const int32_t*>(table.data)[offset];
    case GT_AOT_UINT8:
      return static_cast<const uint8_t*>(table.data)[offset];
    case GT_AOT_UINT16:
      return static_cast<const uint16_t*>(table.data)[offset];
    case GT_AOT_UINT32:
      return static_cast<const uint32_t*>(table.data)[offset];
    default:
      return static_cast<const int64_t*>(table.data)[offset];
  }
}

gt_aot_status check_table(const Call& call, int array) {
  const Stencil& stencil = call.stencil;
  gt_aot_view table = *call.arrays[array];
  if (table.rank != 2 || table.shape[0] == 0 || table.shape[1] == 0) return GT_AOT_OK;

  Buffer copy;
  if (table.device == GT_AOT_CUDA) {
    int64_t bytes;
    const char* source = allocate_span(table, copy, bytes);
    if (!source) return refuse_memory(call, array);
    if (!copy_from_gpu(copy.data, source, bytes, call.stream)) {
      Message(call).argument(array).text(" cannot be read from the GPU for GT_AOT_CHECK=tables");
      return GT_AOT_RUNTIME_ERROR;
    }
  }

  Binding binding(call);
  Range range;
  if (!stencil.entry_range || !stencil.entry_range(binding, array, range) || binding.spoilt()) {
    range = {0, INT64_MAX};
  }
  const bool skips = stencil.arrays[array].traits & SKIP_VALUES;
  for (int64_t row = 0; row < table.shape[0]; ++row) {
    for (int64_t column = 0; column < table.shape[1]; ++column) {
      const int64_t entry = entry_at(table, row * table.stride[0] + column * table.stride[1]);
      const bool skip = entry < table.base;
      const int64_t index = binding.sub(entry, table.base);
      if (skip ? skips : index >= range.first && index < range.end) continue;
      Message message(call);
      message.argument(array).text(" holds %" PRId64 " in row %" PRId64, entry,
                                   row + (call.language == Language::fortran));
      if (skip) {
        message.text(
            ", a skip value, but was built for none. Set `skip-values = true` for it "
            "under `connectivities` in [tool.gt-aot]");
      } else {
        message.text(", but its entries must lie in %" PRId64 " to %" PRId64,
                     binding.add(range.first, table.base), binding.add(range.end - 1, table.base));
      }
      return GT_AOT_VALUE_ERROR;
    }
  }
  return GT_AOT_OK;
}

bool has_odd_booleans(const gt_aot_view& view) {
  if (view.dtype != GT_AOT_BOOL || view.device != GT_AOT_CPU) return false;
  const uint8_t* bytes = static_cast<const uint8_t*>(view.data);
  return !all_offsets(view, [bytes](int64_t offset) { return bytes[offset] <= 1; });
}

gt_aot_status launch_from(Call& call, const gt_aot_view** arrays, int array) {
  const int count = call.stencil.array_count;
  while (array < count && !has_odd_booleans(*arrays[array])) ++array;
  if (array == count) return launch(call);

  gt_aot_view plain = *arrays[array];
  const uint8_t* source = static_cast<const uint8_t*>(plain.data);
  Buffer copy;
  int64_t bytes;
  if (!(call.stencil.arrays[array].traits & WRITTEN) && !allocate_span(plain, copy, bytes)) {
    return refuse_memory(call, array);
  }
  all_offsets(plain, [&](int64_t offset) {
    static_cast<uint8_t*>(plain.data)[offset] = source[offset] != 0;
    return true;
  });
  arrays[array] = &plain;
  return launch_from(call, arrays, array + 1);
}

}  // namespace

gt_aot_status check_table_entries(const Call& call) {
  for (int i = 0; i < call.stencil.array_count; ++i) {
    if (!(call.stencil.arrays[i].traits & TABLE)) continue;
    if (const gt_aot_status status = check_table(call, i)) return status;
  }
  return GT_AOT_OK;
}

gt_aot_status launch_with_plain_booleans(const Call& call) {
  const int count = call.stencil.array_count;
  auto arrays = static_cast<const gt_aot_view**>(alloca(count * sizeof(gt_aot_view*)));
  for (int i = 0; i < count; ++i) arrays[i] = call.arrays[i];
  Call changed = call;
  changed.arrays = arrays;
  return launch_from(changed, arrays, 0);
}

}  // namespace gt_aot::front
