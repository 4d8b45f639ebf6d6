// The machine's control flow, assumptions and arithmetic.
#include "machine.hpp"

#include <algorithm>

#include "failure.hpp"
#include "numbers.hpp"

namespace gt_aot::steps {
namespace {

bool is_same_object(const Value& a, const Value& b) {
  if (a.kind != b.kind) return false;
  if (a.kind == Kind::none) return true;
  if (a.kind == Kind::text) return !strcmp(a.text, b.text);
  if (a.identity && b.identity) return a.identity == b.identity;
  if (a.kind != Kind::number) return a.address == b.address;
  if (a.dtype != b.dtype || a.is_weak != b.is_weak) return false;
  if (a.dtype != GT_AOT_BOOL) give_up("it asks whether two numbers are one object");
  return a.integer == b.integer;
}

Value typed_like(const Value& number) {
  return number.kind == Kind::array ? whole_number(0, number.array->view.dtype, false) : number;
}

}  // namespace

Machine::Machine(const Program& given)
    : program(given),
      registers_(given.register_count),
      arrays_(given.instructions.count),
      sites_(given.instructions.count),
      buffers_(given.buffer_count + 2) {
  Value* constant = registers() + program.paths.count;
  for (const Constant& each : program.constants) {
    *constant++ = each.kind == Kind::text     ? text_value(each.text)
                  : each.kind != Kind::number ? of_kind(each.kind)
                  : is_real(each.dtype)       ? real_number(each.real)
                                              : whole_number(each.integer, each.dtype);
  }
}

void Machine::check(const Setting& setting, Caller& caller) {
  setting_ = setting, caller_ = &caller, is_checking_ = true;
  try {
    return check_variant(variant_);
  } catch (const Failure& first) {
    if (!first.outcome.is_assumption) throw;
    for (int other = 0; other < program.variants.count; ++other) {
      try {
        if (other != variant_) return check_variant(other);
      } catch (const Failure& failure) {
        if (!failure.outcome.is_assumption) throw;
      }
    }
    throw;
  }
}

// A buffer that grows moves, and with it the views that were checked before.
void Machine::check_variant(int number) {
  do {
    has_grown_ = false, doubt_ = 0;
    const auto results = registers_.begin() + program.paths.count + program.constants.count;
    std::fill(results, registers_.end(), of_kind(Kind::unknown));
    execute_variant(number);
  } while (has_grown_);
  variant_ = number;
}

void Machine::run() {
  is_checking_ = has_used_gpu_ = false;
  try {
    execute_variant(variant_);
  } catch (Failure& failure) {
    failure.outcome.is_assumption = false;
    if (!failure.outcome.exception) failure.message += ". The step stopped there, partly done";
    throw;
  }
  DeviceRequest request = {};
  request.verb = DeviceRequest::Verb::wait;
  if (setting_.synchronize && has_used_gpu_) ask_device(request, setting_);
}

void Machine::execute_variant(int number) {
  const bool is_last = number + 1 == program.variants.count;
  execute(program.variants[number],
          is_last ? program.instructions.count : program.variants[number + 1]);
}

void Machine::execute(int first, int end) {
  for (int at = first; at < end; ++at) {
    const Instruction& each = program.instructions[at];
    if (each.code == Code::branch) {
      branch(each, at);
      at = each.more - 1;
      continue;
    }
    try {
      execute_one(each);
    } catch (Failure& failure) {
      // On a side that may not be taken, a division by zero is no failure yet.
      if (doubt_ && failure.outcome.is_assumption && each.code <= Code::place) {
        registers_[each.target] = of_kind(Kind::unknown);
        continue;
      }
      if (*each.text)
        failure.message = each.text + (failure.message.empty() ? "" : ": " + failure.message);
      throw;
    }
  }
}

void Machine::branch(const Instruction& each, int at) {
  const Value& condition = operand(each, 0);
  if (condition.kind != Kind::unknown) {
    return condition.integer ? execute(at + 1, each.detail) : execute(each.detail, each.more);
  }
  ++doubt_;
  execute(at + 1, each.detail);
  execute(each.detail, each.more);
  --doubt_;
}

void Machine::execute_one(const Instruction& each) {
  switch (each.code) {
    case Code::assume:
      return assume(each);
    case Code::assume_same:
      if (operand(each, 1).kind == Kind::missing ||
          is_same_object(operand(each, 0), operand(each, 1)))
        return;
      give_up("it assumes that " + name_of(each, 0) + " and " + name_of(each, 1) +
              " are one object");
    case Code::assume_apart:
      return assume_apart(each);
    case Code::refuse_host:
      if (setting_.language == api::Language::python) return;
      give_up("only Python can do that");
    case Code::refuse:
      give_up("the trace lacks this side of the branch");
    case Code::fail:
      if (doubt_) return;
      throw Failure{{GT_AOT_VALUE_ERROR, true, text(each, 0)}, ""};
    case Code::assign:
      return assign(each);
    case Code::stencil:
      return call_stencil(each);
    case Code::event:
    case Code::store:
      if ((each.code == Code::event) == (setting_.language == api::Language::python)) act(each);
      return;
    default: {
      const Value result = compute(each);
      if (each.target >= 0) registers_[each.target] = result;
    }
  }
}

Value Machine::compute(const Instruction& each) {
  if (each.code == Code::callback) return act(each);
  if (each.code == Code::select) {
    const Value& condition = operand(each, 0);
    return condition.kind == Kind::unknown ? condition : operand(each, condition.integer ? 1 : 2);
  }
  if (each.code == Code::is_array) return truth_value(operand(each, 0).kind == Kind::array);
  if (has_unknown(each)) return of_kind(Kind::unknown);
  switch (each.code) {
    case Code::is_none:
      return truth_value(present(each, 0).kind == Kind::none);
    case Code::is_:
      return truth_value(is_same_object(present(each, 0), present(each, 1)));
    case Code::rank:
    case Code::extent:
    case Code::dtype:
      return inspect(each);
    case Code::allocate:
    case Code::allocate_like:
      return allocate(each);
    case Code::reduce:
      return reduce(each);
    default:
      return each.code <= Code::numpy ? arithmetic(each) : view(each);
  }
}

void Machine::assume(const Instruction& each) {
  if (!is_checking_) return;
  const Value &found = operand(each, 0), &wanted = operand(each, 1);
  const bool has_same_bits = found.dtype == wanted.dtype && found.integer == wanted.integer;
  if (found.kind == wanted.kind && has_same_bits && !found.on_device) return;
  if (found.kind == wanted.kind &&
      (found.kind == Kind::text     ? !strcmp(found.text, wanted.text)
       : found.kind == Kind::number ? !found.on_device && binary(Code::eq, found, wanted).integer
                                    : found.kind == Kind::none)) {
    return;
  }
  const std::string subject =
      register_of(each, 0) < program.paths.count ? name_of(each, 0) : "that";
  give_up("it assumes that " + subject + " is " + describe(wanted) + ", but it is " +
          describe(found));
}

// The first operands are assigned to. No other may be one of those.
void Machine::assume_apart(const Instruction& each) {
  if (!is_checking_) return;
  identities_.clear();
  for (int at = 0; at < each.count; ++at) {
    if (operand(each, at).kind == Kind::object)
      identities_.emplace_back(operand(each, at).identity, at);
  }
  std::sort(identities_.begin(), identities_.end());
  for (size_t at = 1; at < identities_.size(); ++at) {
    const auto &first = identities_[at - 1], &second = identities_[at];
    if (first.first != second.first || first.second >= each.detail) continue;
    give_up("it assumes that " + name_of(each, first.second) + " and " +
            name_of(each, second.second) + " are two objects");
  }
}

Value Machine::act(const Instruction& each) {
  if (operands_.size() < size_t(each.count)) operands_.resize(each.count);
  const bool is_python = setting_.language == api::Language::python;
  for (int at = 0; at < each.count; ++at) {
    const bool may_be_absent = !is_python && (at == 0 || each.code == Code::store);
    operands_[at] = may_be_absent ? operand(each, at) : present(each, at);
  }
  if (is_checking_) {
    if (const char* objection = caller_->objection(each, operands_.data()))
      fail(GT_AOT_VALUE_ERROR, objection);
    return of_kind(Kind::unknown);
  }
  Value result = of_kind(Kind::none);
  if (!caller_->act(each, operands_.data(), result))
    fail(GT_AOT_RUNTIME_ERROR, "a callback failed");
  if (result.kind == Kind::array) result.array = keep(each, *result.array).array;
  return result;
}

Value Machine::arithmetic(const Instruction& each) {
  Code code = each.code;
  const bool is_named = code == Code::math || code == Code::numpy;
  const int first = is_named, count = code == Code::cast ? 1 : each.count - first;
  const Value &a = present(each, first), &b = present(each, first + count - 1);
  const bool are_numbers = is_number(a) && is_number(b);
  const auto is_plain = [](const Value& x) { return x.kind == Kind::none || x.kind == Kind::text; };
  if ((code == Code::truth || code == Code::not_) && is_plain(a))
    return truth_value((a.kind == Kind::text && *a.text) == (code == Code::truth));
  if ((code == Code::eq || code == Code::ne) && !are_numbers && (is_plain(a) || is_number(a)) &&
      (is_plain(b) || is_number(b))) {
    return truth_value(is_same_object(a, b) == (code == Code::eq));
  }
  if (!are_numbers) refuse_operand(each, is_number(a) ? first + count - 1 : first, "a number");
  if (code == Code::round && a.kind == Kind::array) refuse_operand(each, 0, "no array");
  if (is_checking_ && (is_read_late(a) || is_read_late(b))) return of_kind(Kind::unknown);

  const char* const name = is_named ? text(each, 0) : "";
  if (code == Code::numpy && !strcmp(name, "maximum")) code = Code::maximum;
  if (code == Code::numpy && !strcmp(name, "minimum")) code = Code::minimum;
  const bool suits_device = code <= Code::truediv || code == Code::maximum || code == Code::minimum;
  if (suits_device && (is_on_device(a) || is_on_device(b)) &&
      is_real(common_dtype(typed_like(a), typed_like(b)))) {
    return on_device(each, code, a, b);
  }
  const Value x = fetched(a, setting_), y = count > 1 ? fetched(b, setting_) : x;
  if (code <= Code::minimum) return binary(code, x, y);
  if (code == Code::truth || code == Code::not_)
    return truth_value(is_true(x) == (code == Code::truth));
  if (code == Code::cast) return cast(x, dtype_named(text(each, 1)));
  return is_named ? elementary(code, name, x, count > 1 ? &y : nullptr) : unary(code, x);
}

Value Machine::on_device(const Instruction& each, Code code, const Value& a, const Value& b) {
  Value result = whole_number(0, common_dtype(typed_like(a), typed_like(b)), false);
  result.on_device = has_used_gpu_ = true;
  result.address = cell(&each);
  DeviceRequest request = {};
  request.verb = DeviceRequest::Verb::combine;
  request.code = code;
  request.loops.target = elements_of_number(result);
  request.loops.source = elements_of_number(a);
  request.second = elements_of_number(b);
  ask_device(request, setting_);
  return result;
}

bool Machine::has_unknown(const Instruction& each, int first) {
  for (int at = first; is_checking_ && at < each.count; ++at) {
    if (operand(each, at).kind == Kind::unknown) return true;
  }
  return false;
}

void Machine::refuse_absence(const Instruction& each, int at) {
  give_up(name_of(each, at) + " has no value");
}

const char* Machine::text(const Instruction& each, int at) {
  if (present(each, at).kind != Kind::text) refuse_operand(each, at, "a text");
  return operand(each, at).text;
}

int64_t Machine::integer(const Instruction& each, int at) {
  if (!is_number(present(each, at))) refuse_operand(each, at, "an integer");
  const Value number = fetched(operand(each, at), setting_);
  if (is_real(number.dtype)) refuse_operand(each, at, "an integer");
  return number.integer;
}

std::string Machine::name_of(const Instruction& each, int at) {
  const Value& value = operand(each, at);
  int path = register_of(each, at);
  if (path >= program.paths.count)
    path = value.kind == Kind::array ? value.array->owner : value.source;
  if (path < 0 || path >= program.paths.count) return "a value of the step's own";
  return formatted("`%s`", program.paths[path].name);
}

void Machine::refuse_operand(const Instruction& each, int at, const char* wanted) {
  give_up("it assumes that " + name_of(each, at) + " is " + wanted + ", but it is " +
          describe(operand(each, at)));
}

}  // namespace gt_aot::steps
