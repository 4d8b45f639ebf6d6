// The file holds a header, an entry for each path, the texts, each block's size and start within a
// page, the blocks, and an Adler-32 sum of all that. Numbers are as the machine stores them.
#include "state.hpp"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <memory>

#include "failure.hpp"
#include "machine.hpp"
#include "numbers.hpp"

namespace gt_aot::steps {
namespace {

constexpr char MAGIC[8] = {'g', 't', '-', 'a', 'o', 't', 'S', '\n'};
constexpr int64_t VERSION = 1, PAGE = 4096, CHUNK = 1 << 22;

struct Header {
  char magic[8];
  int64_t version;
  char digest[32];
  char step[64];
  int64_t entry_count, text_bytes, block_count;
};

struct Entry {
  uint8_t is_given, kind, dtype, is_weak, flavour, has_skip_values, rank, flags;
  int64_t source, identity;
  int64_t content;  // a number's bits, a text's place, or an array's place in its block
  int64_t block;
  int64_t shape[GT_AOT_MAX_RANK], stride[GT_AOT_MAX_RANK], origin[GT_AOT_MAX_RANK];
  int64_t names[GT_AOT_MAX_RANK];  // places of texts, or -1
};

struct Block {
  int64_t bytes, start_in_page;
};

class File {
 public:
  File(const char* path, const char* mode) : path_(path), file_(fopen(path, mode), close) {
    if (!file_) refuse_access();
  }

  void write(const void* data, size_t bytes) {
    if (bytes && fwrite(data, bytes, 1, file_.get()) != 1) refuse_access();
    add(data, bytes);
  }

  void read(void* data, size_t bytes) {
    if (bytes && fread(data, bytes, 1, file_.get()) != 1) {
      ferror(file_.get()) ? refuse_access() : refuse("is cut short. Save it again");
    }
    add(data, bytes);
  }

  void finish() {
    const uint64_t total = sum();
    write(&total, sizeof total);
    if (fclose(file_.release())) refuse_access();
  }

  int64_t size() const {
    struct stat status;
    return fstat(fileno(file_.get()), &status) ? 0 : status.st_size;
  }

  uint64_t sum() const { return high_ << 16 | low_; }
  void require(bool is_sound) const {
    if (!is_sound) refuse("is damaged. Save it again");
  }
  [[noreturn]] void refuse(const std::string& cause) const {
    fail(GT_AOT_VALUE_ERROR, formatted("%s %s", path_, cause.c_str()));
  }

 private:
  static void close(FILE* file) { fclose(file); }
  [[noreturn]] void refuse_access() const {
    fail(GT_AOT_RUNTIME_ERROR, formatted("cannot use %s: %s", path_, strerror(errno)));
  }

  void add(const void* data, size_t bytes) {
    const auto* at = static_cast<const unsigned char*>(data);
    for (const auto* const end = at + bytes; at != end; low_ %= 65521, high_ %= 65521) {
      for (const auto* const stop = at + std::min<int64_t>(end - at, CHUNK); at != stop; ++at)
        high_ += low_ += *at;
    }
  }

  const char* path_;
  std::unique_ptr<FILE, void (*)(FILE*)> file_;
  uint64_t low_ = 1, high_ = 0;
};

struct Region {
  int device;
  char *first, *end;
};

// The spans of the arrays, joined where they meet.
std::vector<Region> regions_of(const Value* inputs, int count) {
  std::vector<Region> spans, joined;
  for (const Value* each = inputs; each != inputs + count; ++each) {
    if (each->kind != Kind::array) continue;
    const Extent extent(each->array->view);
    spans.push_back({each->array->view.device, extent.first, extent.first + extent.bytes});
  }
  std::sort(spans.begin(), spans.end(), [](const Region& a, const Region& b) {
    return std::pair(a.device, uintptr_t(a.first)) < std::pair(b.device, uintptr_t(b.first));
  });
  for (const Region& each : spans) {
    Region* last = joined.empty() ? nullptr : &joined.back();
    if (last && last->device == each.device && each.first < last->end) {
      last->end = std::max(last->end, each.end);
    } else {
      joined.push_back(each);
    }
  }
  return joined;
}

int64_t add_text(std::string& texts, const char* text) {
  const int64_t place = texts.size();
  texts.append(text, strlen(text) + 1);
  return place;
}

void describe_array(const Array& array, const std::vector<Region>& regions, std::string& texts,
                    Entry& entry) {
  const gt_aot_view& view = array.view;
  const Extent extent(view);
  const auto region = std::find_if(regions.begin(), regions.end(), [&](const Region& each) {
    return each.device == view.device && each.first <= extent.first &&
           extent.first + extent.bytes <= each.end;
  });
  entry.dtype = view.dtype, entry.rank = view.rank, entry.flags = view.flags;
  entry.flavour = uint8_t(array.flavour), entry.has_skip_values = array.has_skip_values;
  entry.block = region - regions.begin();
  entry.content = static_cast<char*>(view.data) - region->first;
  for (int d = 0; d < view.rank; ++d) {
    entry.shape[d] = view.shape[d], entry.stride[d] = view.stride[d],
    entry.origin[d] = view.origin[d];
    entry.names[d] = array.dimension_names[d] ? add_text(texts, array.dimension_names[d]) : -1;
  }
}

void check_header(const Header& header, const Program& program, const File& file) {
  if (memcmp(header.magic, MAGIC, sizeof MAGIC)) file.refuse("is no state file of gt-aot's");
  if (header.version != VERSION) file.refuse("has another version. Save it again with this build");
  if (strncmp(header.step, program.name, sizeof header.step - 1))
    file.refuse(formatted("holds the state of another step, %.63s", header.step));
  if (memcmp(header.digest, program.digest, sizeof header.digest))
    file.refuse(
        "is from another build, with another trace or precision. Save it again with this one");
  const uint64_t size = file.size();
  file.require(header.entry_count == program.paths.count && uint64_t(header.text_bytes) <= size &&
               uint64_t(header.block_count) <= uint64_t(header.entry_count));
}

Array array_in(const Entry& entry, char* block, int64_t bytes, const std::string& texts, int device,
               const File& file) {
  file.require(entry.rank <= GT_AOT_MAX_RANK && uint64_t(entry.content) <= uint64_t(bytes));
  Array array = {
      {block + entry.content, entry.dtype, device, entry.rank, entry.flags, 0, {}, {}, {}},
      {},
      Flavour(entry.flavour),
      bool(entry.has_skip_values),
      -1};
  for (int d = 0; d < entry.rank; ++d) {
    array.view.shape[d] = entry.shape[d], array.view.stride[d] = entry.stride[d];
    array.view.origin[d] = entry.origin[d];
    file.require(entry.shape[d] >= 0 && entry.names[d] < int64_t(texts.size()));
    if (entry.names[d] >= 0) array.dimension_names[d] = texts.c_str() + entry.names[d];
  }
  const Extent extent(array.view);
  file.require(extent.first >= block && extent.bytes <= bytes - (extent.first - block));
  return array;
}

}  // namespace

State initial_state(const Program& program, const Value* registers) {
  State state;
  state.slots.resize(program.paths.count);
  for (int at = 0; at < program.paths.count; ++at) {
    const Path& path = program.paths[at];
    Value& value = state.slots[at].value;
    if (path.fallback >= 0) value = registers[path.fallback];
    if (path.fallback < 0 && path.traits & OPAQUE)
      value.kind = Kind::object, value.identity = at + 1;
    value.source = at;
  }
  return state;
}

void save_state(const Program& program, const Value* inputs, const Setting& setting,
                const char* path) {
  const int count = program.paths.count;
  const std::vector<Region> regions = regions_of(inputs, count);
  std::vector<Entry> entries(count);
  std::string texts;
  std::map<std::pair<int, uintptr_t>, int> homes;
  for (int at = 0; at < count; ++at) {
    const Value& value = inputs[at];
    const Path& own = program.paths[at];
    Entry& entry = entries[at];
    // A host gives the numbers that are arguments themselves, and those that Python left out.
    const bool is_passed = own.traits & KEYWORD && value.kind != Kind::array;
    entry.is_given =
        own.parent >= 0 ? entries[own.parent].is_given : value.kind != Kind::missing && !is_passed;
    entry.kind = uint8_t(value.kind), entry.dtype = value.dtype, entry.is_weak = value.is_weak;
    entry.identity = value.identity, entry.source = at, entry.content = value.integer;
    if (value.kind == Kind::object)
      entry.source = homes.try_emplace({own.alias_class, value.identity}, at).first->second;
    if (value.kind == Kind::text) entry.content = add_text(texts, value.text);
    if (value.kind == Kind::array) describe_array(*value.array, regions, texts, entry);
  }

  Header header = {{}, VERSION, {}, {}, count, int64_t(texts.size()), int64_t(regions.size())};
  memcpy(header.magic, MAGIC, sizeof MAGIC);
  memcpy(header.digest, program.digest, sizeof header.digest);
  snprintf(header.step, sizeof header.step, "%s", program.name);
  File file(path, "wbe");
  file.write(&header, sizeof header);
  file.write(entries.data(), count * sizeof(Entry));
  file.write(texts.data(), texts.size());
  for (const Region& each : regions) {
    const Block block = {each.end - each.first, int64_t(uintptr_t(each.first) % PAGE)};
    file.write(&block, sizeof block);
  }
  std::vector<char> staged(CHUNK);
  for (const Region& each : regions) {
    for (char* at = each.first; at < each.end; at += CHUNK) {
      const int64_t bytes = std::min<int64_t>(CHUNK, each.end - at);
      if (each.device == GT_AOT_CUDA) download(staged.data(), at, bytes, setting);
      file.write(each.device == GT_AOT_CUDA ? staged.data() : at, bytes);
    }
  }
  file.finish();
}

void load_state(const Program& program, State& state, const char* path, int device) {
  File file(path, "rbe");
  Header header = {};
  file.read(&header, std::min<int64_t>(sizeof header, file.size()));
  check_header(header, program, file);
  std::vector<Entry> entries(header.entry_count);
  std::string& texts = state.texts.emplace_back(header.text_bytes, '\0');
  std::vector<Block> blocks(header.block_count);
  file.read(entries.data(), entries.size() * sizeof(Entry));
  file.read(texts.data(), texts.size());
  file.read(blocks.data(), blocks.size() * sizeof(Block));

  const Setting setting = {api::Language::c};
  std::vector<char*> starts;
  std::vector<char> staged(device == GT_AOT_CUDA ? CHUNK : 0);
  for (const Block& each : blocks) {
    file.require(uint64_t(each.bytes) <= uint64_t(file.size()) &&
                 uint64_t(each.start_in_page) < PAGE);
    Buffer& buffer = state.blocks.emplace_back();
    buffer.reserve(each.bytes + each.start_in_page, device, setting);
    char* const start = starts.emplace_back(buffer.data() + each.start_in_page);
    for (int64_t done = 0; done < each.bytes; done += CHUNK) {
      const int64_t bytes = std::min(CHUNK, each.bytes - done);
      file.read(staged.empty() ? start + done : staged.data(), bytes);
      if (!staged.empty()) upload(start + done, staged.data(), bytes, setting);
    }
  }
  const uint64_t expected = file.sum();
  uint64_t found;
  file.read(&found, sizeof found);
  file.require(found == expected);

  for (int at = 0; at < program.paths.count; ++at) {
    const Entry& entry = entries[at];
    if (!entry.is_given) continue;
    file.require(entry.kind <= uint8_t(Kind::object) && entry.dtype <= GT_AOT_COMPLEX128 &&
                 uint64_t(entry.source) < entries.size());
    Slot& slot = state.slots[at];
    Value& value = slot.value = whole_number(entry.content, entry.dtype, entry.is_weak);
    value.kind = Kind(entry.kind), value.source = entry.source, value.identity = entry.identity;
    if (value.kind == Kind::text) {
      file.require(uint64_t(entry.content) < texts.size());
      value.text = texts.c_str() + entry.content;
    } else if ((slot.is_saved = value.kind == Kind::array)) {
      file.require(uint64_t(entry.block) < blocks.size());
      slot.array =
          array_in(entry, starts[entry.block], blocks[entry.block].bytes, texts, device, file);
      slot.array.owner = at;
      value.array = &slot.array;
    }
  }
}

}  // namespace gt_aot::steps
