#include "host_step.hpp"

#include <algorithm>
#include <string_view>

#include "array_operations.hpp"
#include "failure.hpp"
#include "numbers.hpp"
#include "views.hpp"

namespace gt_aot::steps {
namespace {

constexpr int64_t CELL = 8;

bool is_reversed(const Path& path, const Setting& setting) {
  return path.traits & REVERSED && setting.language == api::Language::fortran;
}

bool have_one_shape(const gt_aot_view& a, const gt_aot_view& b) {
  return a.dtype == b.dtype && a.rank == b.rank && std::equal(a.shape, a.shape + a.rank, b.shape);
}

gt_aot_view validated(const gt_aot_view& view, const Path& path, const Setting& setting) {
  bool is_valid = view.dtype >= GT_AOT_BOOL && view.dtype <= GT_AOT_COMPLEX128 &&
                  uint32_t(view.rank) <= GT_AOT_MAX_RANK && uint32_t(view.device) <= GT_AOT_CUDA;
  bool is_empty = false;
  for (int d = 0; is_valid && d < view.rank; ++d)
    is_valid = view.shape[d] >= 0, is_empty |= !view.shape[d];
  if (!is_valid || (!view.data && !is_empty))
    fail(GT_AOT_TYPE_ERROR,
         formatted("the view for `%s` has no valid data, dtype, rank or shape", path.name));
  return is_reversed(path, setting) ? reversed(view) : view;
}

[[noreturn]] void refuse_shape(const Path& path, const gt_aot_view& held, const gt_aot_view& given,
                               const Setting& setting) {
  const bool turns = is_reversed(path, setting);
  fail(held.dtype == given.dtype ? GT_AOT_VALUE_ERROR : GT_AOT_TYPE_ERROR,
       formatted("`%s` is %s, but the step's state has %s. That is of another %s", path.name,
                 describe_shape(given, turns).c_str(), describe_shape(held, turns).c_str(),
                 held.dtype == given.dtype ? "mesh" : "precision"));
}

// In the type that Python had there, so that the arithmetic is the same.
Value typed(Value number, const Path& path, const Value& held) {
  const bool follows_held =
      held.kind == Kind::number && !held.on_device && !(path.traits & KEYWORD);
  const int dtype = follows_held ? held.dtype : path.dtype;
  const bool narrows = is_real(number.dtype) ? !is_real(dtype) : dtype == GT_AOT_BOOL;
  if (!dtype || dtype > GT_AOT_FLOAT64 || narrows) return number;
  if (!is_real(dtype) && !fits(number.integer, dtype))
    fail(GT_AOT_OVERFLOW_ERROR,
         formatted("`%s` does not fit %s", path.name, api::DTYPES[dtype].name));
  number = cast(number, dtype);
  number.is_weak = follows_held ? held.is_weak : path.traits & WEAK;
  return number;
}

}  // namespace

HostStep::HostStep(const Program& given)
    : program(given),
      machine_(given),
      state_(initial_state(given, machine_.registers())),
      has_children_(given.paths.count),
      slots_at_start_(given.paths.count),
      arrays_at_start_(given.paths.count),
      callbacks_(given.callbacks.count) {
  for (int at = 0; at < program.paths.count; ++at) {
    const Path& path = program.paths[at];
    if (path.parent >= 0)
      children_[{path.parent, path.link}] = at, has_children_[path.parent] = true;
    if (path.traits & OPERAND) operands_.push_back(at);
    if (path.traits & KEYWORD) keywords_.push_back(at);
  }
}

void HostStep::refuse_if_running() const {
  if (is_running_)
    fail(GT_AOT_RUNTIME_ERROR, "a callback may only read from the step that calls it");
}

void HostStep::load(const char* file, int device) {
  refuse_if_running();
  if (uint32_t(device) > GT_AOT_CUDA)
    fail(GT_AOT_TYPE_ERROR, "the device must be GT_AOT_CPU or GT_AOT_CUDA");
  State loaded = initial_state(program, machine_.registers());
  load_state(program, loaded, file, device);
  // With the constant's own address, an assumption on a text need not compare its letters.
  std::map<std::string_view, const char*> constants;
  for (const Constant& each : program.constants) {
    if (each.kind == Kind::text) constants[each.text] = each.text;
  }
  for (Slot& each : loaded.slots) {
    if (each.value.kind == Kind::text)
      each.value.text = constants.try_emplace(each.value.text, each.value.text).first->second;
  }
  std::swap(state_.slots, loaded.slots);
  std::swap(state_.blocks, loaded.blocks);
  std::swap(state_.texts, loaded.texts);
  has_moved_ = true;
}

std::vector<int> HostStep::paths_named(const char* name) const {
  std::vector<int> found;
  for (const auto which : {&Path::short_name, &Path::name}) {
    for (int at = 0; *name && at < program.paths.count; ++at) {
      if (!strcmp(program.paths[at].*which, name)) found.push_back(at);
    }
    if (!found.empty()) return found;
  }
  fail(GT_AOT_TYPE_ERROR,
       formatted("it has no input `%s`. `gt-aot show %s` lists them", name, program.name));
}

int HostStep::slot_under(int parent_slot, int path) const {
  const int link = program.paths[path].link;
  for (const int home : {state_.slots[parent_slot].value.source, parent_slot}) {
    if (const auto found = children_.find({home, link}); found != children_.end())
      return found->second;
  }
  return path;
}

int HostStep::slot_of(int path) const {
  const int parent = program.paths[path].parent;
  return parent < 0 ? path : slot_under(slot_of(parent), path);
}

Value HostStep::imported(const gt_aot_value& given, int at, const Slot& slot,
                         const Setting& setting, Array& room) {
  const Path& path = program.paths[at];
  switch (given.kind) {
    case GT_AOT_NONE:
      return of_kind(Kind::none);
    case GT_AOT_TRUTH:
      return typed(truth_value(given.integer), path, slot.value);
    case GT_AOT_INTEGER:
      return typed(whole_number(given.integer), path, slot.value);
    case GT_AOT_REAL:
      return typed(real_number(given.real), path, slot.value);
    case GT_AOT_TEXT:
      return text_value(texts_.emplace(given.pointer ? static_cast<const char*>(given.pointer) : "")
                            .first->c_str());
    case GT_AOT_ARRAY:
      break;
    default:
      fail(GT_AOT_TYPE_ERROR,
           formatted("the value for `%s` is of no kind that an input has", path.name));
  }
  room = {validated(given.view, path, setting), {}, Flavour::hosts, false, at};
  gt_aot_view& view = room.view;
  const gt_aot_view& held = slot.array.view;
  const bool is_array = slot.value.kind == Kind::array;
  if (is_array && slot.is_saved) {
    if (!have_one_shape(view, held)) refuse_shape(path, held, view, setting);
    if (std::count(view.origin, view.origin + view.rank, 0) == view.rank)
      std::copy_n(held.origin, view.rank, view.origin);
  }
  // Fortran names no base for a table that counts from 1.
  if (view.base == INT64_MIN)
    view.base = is_array && view.data == held.data ? held.base : bool(path.traits & TABLE);
  Value value = of_kind(Kind::array);
  value.array = &room;
  value.identity = is_array && view.data == held.data ? slot.value.identity : uintptr_t(view.data);
  return value;
}

gt_aot_value HostStep::exported(const Value& value, const Setting& setting) const {
  if (is_number(value)) {
    const Value number = machine_.fetched(value, setting);
    gt_aot_value given = gt_aot_named_real("", as_real(number));
    if (value.kind == Kind::array) given.view = value.array->view;
    if (is_real(number.dtype)) return given;
    given.kind = number.dtype == GT_AOT_BOOL ? GT_AOT_TRUTH : GT_AOT_INTEGER;
    given.integer = number.integer;
    return given;
  }
  if (value.kind == Kind::array) return gt_aot_named_array("", value.array->view);
  if (value.kind == Kind::object) return gt_aot_named_text("", program.paths[value.source].name);
  if (value.kind == Kind::none) return gt_aot_named_none("");
  gt_aot_value given = gt_aot_named_text("", value.text);
  if (value.kind == Kind::handle) given.kind = GT_AOT_HANDLE;
  return given;
}

void HostStep::store(int at, const Value& value) {
  Slot& slot = state_.slots[at];
  const int source = value.source >= 0 ? value.source : at;
  has_moved_ |= has_children_[at] && source != slot.value.source;
  slot.value = value;
  slot.value.source = source;
  if (value.kind == Kind::array) slot.value.array = &(slot.array = *value.array);
  if (value.kind != Kind::array) slot.is_saved = false;
  if (value.on_device) slots_on_device_.push_back(at);
}

void HostStep::set(const gt_aot_value& value, const Setting& setting) {
  refuse_if_running();
  const std::vector<int> paths = paths_named(value.name ? value.name : "");
  Array room;
  for (const int path : paths) imported(value, path, state_.slots[slot_of(path)], setting, room);
  for (const int path : paths)
    store(slot_of(path), imported(value, path, state_.slots[slot_of(path)], setting, room));
}

gt_aot_value HostStep::get(const char* name, const Setting& setting) {
  const int path = paths_named(name).front();
  const Value& value = state_.slots[slot_of(path)].value;
  if (value.kind == Kind::missing) fail(GT_AOT_VALUE_ERROR, formatted("`%s` has no value", name));
  gt_aot_value found = exported(value, setting);
  found.name = program.paths[path].name;
  if (found.kind == GT_AOT_ARRAY && is_reversed(program.paths[path], setting))
    found.view = reversed(found.view);
  return found;
}

void HostStep::read(const char* name, const gt_aot_view& into, const Setting& setting) {
  const int at = paths_named(name).front();
  const Path& path = program.paths[at];
  const Value& value = state_.slots[slot_of(at)].value;
  if (value.kind != Kind::array)
    fail(GT_AOT_TYPE_ERROR, formatted("`%s` is no array: it is %s", name, describe(value).c_str()));
  const gt_aot_view target = validated(into, path, setting);
  gt_aot_view source = value.array->view;
  if (!have_one_shape(source, target)) refuse_shape(path, source, target, setting);
  if (target.flags & (GT_AOT_READ_ONLY | GT_AOT_UNEVEN_STRIDES))
    fail(GT_AOT_VALUE_ERROR, formatted("the array for `%s` cannot be written", name));
  Buffer staged;
  if (source.device != target.device) {
    const Extent extent(source);
    staged.reserve(extent.bytes, target.device, setting);
    target.device == GT_AOT_CUDA ? upload(staged.data(), extent.first, extent.bytes, setting)
                                 : download(staged.data(), extent.first, extent.bytes, setting);
    source.data = staged.data() + (static_cast<char*>(source.data) - extent.first);
  }
  if (source.data != target.data) assign(target, elements_of(source), setting);
}

void HostStep::on(const char* name, gt_aot_callback* callback, void* user_data) {
  refuse_if_running();
  std::string known;
  for (int at = 0; at < program.callbacks.count; ++at) {
    if (!strcmp(program.callbacks[at], name)) return void(callbacks_[at] = {callback, user_data});
    known += formatted("%s`%s`", at ? ", " : ". It has ", program.callbacks[at]);
  }
  fail(GT_AOT_TYPE_ERROR, formatted("it has no callback `%s`", name) + known);
}

void HostStep::bind(const gt_aot_value* keywords, int64_t count) {
  for (int path = 0; has_moved_ && path < program.paths.count; ++path) {
    const int parent = program.paths[path].parent;
    slots_at_start_[path] = parent < 0 ? path : slot_under(slots_at_start_[parent], path);
  }
  has_moved_ = false;
  Value* const inputs = machine_.registers();
  for (const int path : operands_) {
    Value& value = inputs[path] = state_.slots[slots_at_start_[path]].value;
    if (value.kind == Kind::array && program.paths[path].traits & ASSIGNED)
      value.array = &(arrays_at_start_[path] = *value.array);
  }
  size_t next = 0;  // hosts mostly keep the order
  for (const gt_aot_value* each = keywords; each != keywords + count; ++each, ++next) {
    const char* const name = each->name ? each->name : "";
    size_t left = keywords_.size();
    for (; left && strcmp(program.paths[keywords_[next %= keywords_.size()]].short_name, name);
         --left)
      ++next;
    if (!left) {
      paths_named(name);
      fail(GT_AOT_TYPE_ERROR, formatted("`%s` is no keyword. Give it with `set`", name));
    }
    const int path = keywords_[next];
    inputs[path] = imported(*each, path, state_.slots[slots_at_start_[path]], setting_,
                            arrays_at_start_[path]);
  }
}

void HostStep::run(const gt_aot_value* keywords, int64_t count, const Setting& setting) {
  refuse_if_running();
  setting_ = setting;
  bind(keywords, count);
  machine_.check(setting, *this);
  is_running_ = true;
  try {
    machine_.run();
  } catch (...) {
    is_running_ = false;
    keep_device_numbers();
    throw;
  }
  is_running_ = false;
  keep_device_numbers();
}

// The next call reuses the machine's cells, so each slot gets one of its own. A number that lies in
// another slot's cell goes by way of a second.
void HostStep::keep_device_numbers() {
  if (slots_on_device_.empty()) return;
  cells_.reserve(2 * program.paths.count * CELL, GT_AOT_CUDA, setting_);
  for (const bool is_last : {false, true}) {
    for (const int at : slots_on_device_) {
      Value& number = state_.slots[at].value;
      char* const cell = cells_.data() + (is_last ? at : program.paths.count + at) * CELL;
      if (!number.on_device || number.address == cell || !(is_last || cells_.holds(number.address)))
        continue;
      const gt_aot_view target = {cell, number.dtype, GT_AOT_CUDA, 0, 0, 0, {}, {}, {}};
      assign(target, {number.address, number.dtype, 0xff, {}, {}}, setting_);
      number.address = cell;
    }
  }
  slots_on_device_.clear();
}

const char* HostStep::objection(const Instruction& instruction, const Value*) {
  if (instruction.code != Code::callback || callbacks_[instruction.more].function) return nullptr;
  objection_ =
      formatted("it calls back to `%s`. Give that with `on`", program.callbacks[instruction.more]);
  return objection_.c_str();
}

bool HostStep::act(const Instruction& instruction, const Value* operands, Value& result) {
  if (instruction.code == Code::callback) {
    call_back(instruction, operands, result);
  } else {
    const int slot = slots_at_start_[program.operands[instruction.first]];
    store(slot, instruction.count > 1 ? operands[1] : of_kind(Kind::object));
  }
  return true;
}

// The first operand is the function or the instance. Only a handle is of use to the host.
void HostStep::call_back(const Instruction& instruction, const Value* operands, Value& result) {
  arguments_.clear();
  if (operands[0].kind == Kind::handle) arguments_.push_back(exported(operands[0], setting_));
  const char* name = instruction.spelling;
  for (int at = 1; at < instruction.count; ++at, name += strlen(name) + 1)
    arguments_.emplace_back(exported(operands[at], setting_)).name = name;
  gt_aot_host_call call = {arguments_.data(), int64_t(arguments_.size()), setting_.stream,
                           gt_aot_named_none(""), ""};
  const Callback& callback = callbacks_[instruction.more];
  if (const int status = callback.function(&call, callback.user_data)) {
    fail(GT_AOT_RUNTIME_ERROR,
         formatted("the callback `%s` failed with %d%s%.255s", program.callbacks[instruction.more],
                   status, *call.message ? ": " : "", call.message));
  }
  const gt_aot_value& given = call.result;
  switch (given.kind) {
    case GT_AOT_TRUTH:
      result = truth_value(given.integer);
      return;
    case GT_AOT_INTEGER:
      result = whole_number(given.integer);
      return;
    case GT_AOT_REAL:
      result = real_number(given.real);
      return;
    case GT_AOT_HANDLE:
      result.kind = Kind::handle, result.address = const_cast<void*>(given.pointer);
      return;
    case GT_AOT_NONE:
      return;
    default:
      fail(GT_AOT_TYPE_ERROR, "a callback's result must be a number, a handle or None");
  }
}

}  // namespace gt_aot::steps
