// The machine's views, temporaries, fills, copies and reductions.
#include <algorithm>

#include "../api/overlap.hpp"
#include "array_operations.hpp"
#include "failure.hpp"
#include "machine.hpp"
#include "numbers.hpp"
#include "views.hpp"

namespace gt_aot::steps {
namespace {

constexpr int64_t CELL = 8, PAGE = 4096;

bool is_empty(const gt_aot_view& view) { return std::count(view.shape, view.shape + view.rank, 0); }

bool has_same_domain(const Array& a, const Array& b) {
  bool is_same = a.view.rank == b.view.rank;
  for (int d = 0; is_same && d < a.view.rank; ++d) {
    const char *first = a.dimension_names[d], *second = b.dimension_names[d];
    is_same = a.view.shape[d] == b.view.shape[d] && a.view.origin[d] == b.view.origin[d] &&
              (!first || !second || !strcmp(first, second));
  }
  return is_same;
}

Elements immediate(const Value& number, int dtype) {
  const int part =
      dtype == GT_AOT_COMPLEX64 ? GT_AOT_FLOAT32 : std::min<int>(dtype, GT_AOT_FLOAT64);
  return {nullptr, dtype, 0xff, {}, bytes_of(cast(number, part))};
}

}  // namespace

const Array& Machine::array(const Instruction& each, int at) {
  const Value& value = present(each, at);
  if (value.kind != Kind::array || value.array->flavour == Flavour::foreign ||
      value.array->view.flags & GT_AOT_UNEVEN_STRIDES) {
    refuse_operand(each, at, "an array of NumPy's or CuPy's");
  }
  return *value.array;
}

Value Machine::keep(const Instruction& each, const Array& array) {
  std::unique_ptr<Array>& own = arrays_[&each - program.instructions.items];
  if (!own) own = std::make_unique<Array>();
  *own = array;
  Value value = of_kind(Kind::array);
  value.array = own.get();
  return value;
}

// Arrays that start at one offset in their pages would evict each other from the cache.
void* Machine::memory(int buffer, int64_t bytes, int device) {
  const int64_t shift = device == GT_AOT_CPU ? buffer * 5 * 64 % PAGE : 0;
  has_grown_ |= buffers_[buffer].reserve(bytes + shift, device, setting_);
  return buffers_[buffer].data() + shift;
}

// A number's place on the GPU. The parts of a reduction lie behind the last.
void* Machine::cell(const Instruction* each) {
  const int64_t bytes = (program.instructions.count + REDUCTION_PARTS) * CELL;
  char* const cells = static_cast<char*>(memory(program.buffer_count + 1, bytes, GT_AOT_CUDA));
  return cells + (each - program.instructions.items) * CELL;
}

Value Machine::fetched(const Value& value, const Setting& setting) const {
  if (value.kind != Kind::array && !value.on_device) return value;
  Elements element = value.on_device ? elements_of_number(value) : elements_of(value.array->view);
  if (is_on_device(value)) {
    download(&element.immediate, element.data, api::DTYPES[element.dtype].size, setting);
    element.data = nullptr;
  }
  return load_number(element);
}

// For work on the GPU.
Elements Machine::elements_of_number(const Value& number) const {
  if (number.on_device) return {number.address, number.dtype, 0xff, {}, {}};
  if (is_on_device(number)) return elements_of(number.array->view);
  const Value known = fetched(number, setting_);
  return immediate(known, known.dtype);
}

Value Machine::inspect(const Instruction& each) {
  const Value& value = present(each, 0);
  if (value.kind != Kind::array) {
    const bool is_known = value.kind == Kind::number;
    if (each.code == Code::rank) return whole_number(is_known ? 0 : -1);
    if (each.code == Code::dtype) return text_value(api::DTYPES[is_known ? value.dtype : 0].name);
    refuse_operand(each, 0, "an array");
  }
  const gt_aot_view& view = value.array->view;
  if (each.code == Code::dtype) return text_value(api::DTYPES[view.dtype].name);
  if (each.code == Code::rank) return whole_number(view.rank);
  const int64_t axis = integer(each, 1);
  if (axis < 0 || axis >= view.rank) refuse_operand(each, 0, "an array of more dimensions");
  return whole_number(view.shape[axis]);
}

Value Machine::view(const Instruction& each) {
  const Value& whole = present(each, 0);
  if (operands_.size() < size_t(each.count)) operands_.resize(each.count);
  for (int at = 1; at < each.count; ++at) {
    const Value& given = present(each, at);
    if (is_checking_ && (given.kind == Kind::array || given.on_device))
      return of_kind(Kind::unknown);
    operands_[at] = is_number(given) ? fetched(given, setting_) : given;
  }
  if (each.code == Code::part || each.code == Code::place) {
    if (whole.kind != Kind::array) return whole;  // the stencil says so
    if (each.code == Code::part)
      return keep(each,
                  part_of(*whole.array, integer(each, 1), integer(each, 2), integer(each, 3)));
    Array placed = without_domain(*whole.array);
    for (int d = 0; d < each.count - 1; ++d)
      placed.view.origin[d] = unary(Code::neg, whole_number(integer(each, d + 1))).integer;
    return keep(each, placed);
  }
  if (each.code == Code::index && whole.kind == Kind::number && !whole.is_weak && !*each.spelling)
    return whole;
  const Array& given = array(each, 0);
  const Flavour wanted = each.code == Code::ndarray ? Flavour::field : Flavour::plain;
  if (given.flavour != wanted && given.flavour != Flavour::hosts)
    refuse_operand(each, 0, wanted == Flavour::field ? "a field" : "no field");
  if (each.code == Code::ndarray) return keep(each, without_domain(given));
  if (each.code == Code::transpose)
    return keep(each, transposed(given, &operands_[1], each.count - 1));
  const Array part = indexed(given, each.spelling, operands_.data() + 1);
  return part.view.rank || strchr(each.spelling, 'e') ? keep(each, part) : element(each, part.view);
}

// Its value as it is now.
Value Machine::element(const Instruction& each, const gt_aot_view& view) {
  if (is_checking_) return of_kind(Kind::unknown);
  if (view.device == GT_AOT_CPU || view.dtype > GT_AOT_FLOAT64)
    return load_number(elements_of(view));
  gt_aot_view copy = view;
  Value number = whole_number(0, view.dtype, false);
  number.address = copy.data = cell(&each);
  number.on_device = has_used_gpu_ = true;
  copy.rank = 0;
  steps::assign(copy, elements_of(view), setting_);
  return number;
}

Value Machine::allocate(const Instruction& each) {
  Array made = {};
  gt_aot_view& view = made.view;
  const Array* like = each.code == Code::allocate_like ? &array(each, 2) : nullptr;
  if (like) {
    made = *like;
    view.flags = 0;
  } else {
    const char* name = each.spelling;
    made.flavour = *name ? Flavour::field : Flavour::plain;
    if (each.count > 2 + 2 * GT_AOT_MAX_RANK) give_up("a new array has too many dimensions");
    for (int at = 2; at < each.count; at += 2, name += *name ? strlen(name) + 1 : 0) {
      made.dimension_names[view.rank] = *name ? name : nullptr;
      const int64_t start = view.origin[view.rank] = integer(each, at);
      view.shape[view.rank++] =
          binary(Code::sub, whole_number(integer(each, at + 1)), whole_number(start)).integer;
    }
    for (int path = 0; path < program.paths.count; ++path) {
      const bool counts = (program.paths[path].traits & (OPERAND | TABLE)) == OPERAND;
      if (counts && is_on_device(registers_[path])) view.device = GT_AOT_CUDA;
    }
  }
  made.owner = -1;
  view.dtype = dtype_named(text(each, 0));
  const int64_t bytes = lay_out(view, *text(each, 1), like ? &like->view : nullptr);
  view.data = memory(each.detail, bytes, view.device);
  if (api::model.is_debug && !is_checking_ && is_real(view.dtype) && !is_empty(view))
    steps::assign(view, immediate(real_number(__builtin_nan("")), view.dtype), setting_);
  return keep(each, made);
}

void Machine::assign(const Instruction& each) {
  if (operand(each, 0).kind == Kind::unknown) return;
  const Array& whole = array(each, 0);
  const gt_aot_view& target = whole.view;
  const Value& source = present(each, 1);
  if (target.flags & GT_AOT_READ_ONLY)
    fail(GT_AOT_VALUE_ERROR, name_of(each, 0) + " is read-only, but the step writes to it");
  has_used_gpu_ |= target.device == GT_AOT_CUDA;
  if (source.kind == Kind::unknown) return;
  if (is_number(source)) {
    if (is_checking_ && (source.kind == Kind::array || source.on_device)) return;
    const bool stays =
        is_on_device(source) && target.device == GT_AOT_CUDA && target.dtype <= GT_AOT_FLOAT64;
    const Elements value =
        stays ? elements_of_number(source) : immediate(fetched(source, setting_), target.dtype);
    if (!is_checking_) steps::assign(target, value, setting_);
    return;
  }

  const Array& given = array(each, 1);
  const gt_aot_view& from = given.view;
  if (given.flavour == Flavour::field &&
      (whole.flavour == Flavour::plain || !has_same_domain(whole, given)))
    give_up("it assigns a field to an array with another domain");
  if (from.dtype != target.dtype && std::max(from.dtype, target.dtype) > GT_AOT_FLOAT64)
    give_up("it converts to or from complex numbers");
  if (from.device != target.device)
    give_up(name_of(each, 0) + " and " + name_of(each, 1) + " lie on different devices");
  gt_aot_view wide = broadcast(from, target);
  if (is_empty(target)) return;
  if (api::overlap(target, from) != api::Overlap::no) {
    gt_aot_view copy = from;
    copy.data = memory(program.buffer_count, lay_out(copy, 'K', &from), from.device);
    if (!is_checking_) steps::assign(copy, elements_of(from), setting_);
    wide = broadcast(copy, target);
  }
  if (!is_checking_) steps::assign(target, elements_of(wide), setting_);
}

Value Machine::reduce(const Instruction& each) {
  const Reduction kind = reduction_named(text(each, 0));
  const bool is_absolute = operand(each, 2).integer;
  if (const Value& one = present(each, 1); one.kind == Kind::number) {
    if (is_checking_) return of_kind(Kind::unknown);
    const Value number = fetched(one, setting_);
    return cast(is_absolute ? unary(Code::abs, number) : number, dtype_of(kind, number.dtype));
  }
  const Array& whole = array(each, 1);
  if (whole.flavour == Flavour::field) refuse_operand(each, 1, "no field");
  const gt_aot_view& view = whole.view;
  Elements result = {nullptr, dtype_of(kind, view.dtype), 0xff, {}, {}};
  if (kind <= Reduction::min && is_empty(view))
    fail(GT_AOT_VALUE_ERROR, "an empty part of " + name_of(each, 1) + " has no maximum or minimum");
  void* const place = view.device == GT_AOT_CUDA ? cell(&each) : &result.immediate;
  if (is_checking_) return of_kind(Kind::unknown);
  void* const parts = view.device == GT_AOT_CUDA ? cell(program.instructions.end()) : nullptr;
  steps::reduce(kind, view, is_absolute, place, parts, setting_);
  if (view.device == GT_AOT_CPU) return load_number(result);
  Value number = whole_number(0, result.dtype, false);
  number.address = place;
  number.on_device = has_used_gpu_ = true;
  return number;
}

}  // namespace gt_aot::steps
