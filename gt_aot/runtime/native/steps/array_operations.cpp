#include "array_operations.hpp"

#include <algorithm>
#include <type_traits>

#include "failure.hpp"
#include "memory.hpp"
#include "views.hpp"

namespace gt_aot::steps {
namespace {

template <class Work>
void for_each_row(const Loops& loops, const Work& work) {
  for (int64_t number = 0, count = loops.count(); number < count; number += loops.shape[0])
    work(loops.offset(loops.target, number), loops.offset(loops.source, number));
}

template <class T>
void copy_as(const Loops& loops) {
  const int64_t count = loops.shape[0], to = loops.target.stride[0], from = loops.source.stride[0];
  const void* const start = loops.source.data ? loops.source.data : &loops.source.immediate;
  for_each_row(loops, [&](int64_t target_offset, int64_t source_offset) {
    char* const target = static_cast<char*>(loops.target.data) + target_offset * sizeof(T);
    const char* const source = static_cast<const char*>(start) + source_offset * sizeof(T);
    T first;
    memcpy(&first, source, sizeof first);
    if (to == 1 && from == 1) {
      memcpy(target, source, count * sizeof(T));
    } else if (to == 1 && from == 0) {
      for (int64_t i = 0; i < count; ++i) memcpy(target + i * sizeof(T), &first, sizeof(T));
    } else {
      for (int64_t i = 0; i < count; ++i)
        memcpy(target + i * to * sizeof(T), source + i * from * sizeof(T), sizeof(T));
    }
  });
}

void assign_on_host(const Loops& loops) {
  const Elements &target = loops.target, &source = loops.source;
  if (target.dtype == GT_AOT_COMPLEX128) return copy_as<Bytes16>(loops);
  if (target.dtype == source.dtype)
    return with_type(target.dtype, [&](auto zero) { copy_as<decltype(zero)>(loops); });
  for_each_row(loops, [&](int64_t to, int64_t from) {
    for (int64_t i = 0; i < loops.shape[0]; ++i)
      target.store(to + i * target.stride[0], source, from + i * source.stride[0]);
  });
}

constexpr int LANES = 8, BLOCK = 128;

// Hands out an array's elements as `T`, a block at a time.
template <class T>
class Reader {
 public:
  Reader(const Loops& loops, int dtype, bool is_absolute)
      : loops_(loops), is_as_stored_(dtype == loops.source.dtype), is_absolute_(is_absolute) {}

  const T* next(int count) {
    const Elements& source = loops_.source;
    const int64_t stride = source.stride[0];
    for (int done = 0, part; done < count; done += part, offset_ += part * stride) {
      if (!left_in_row_) {
        offset_ = loops_.offset(source, row_++ * loops_.shape[0]);
        left_in_row_ = loops_.shape[0];
      }
      left_in_row_ -= part = int(std::min<int64_t>(count - done, left_in_row_));
      const T* const stored = static_cast<const T*>(source.data) + (is_as_stored_ ? offset_ : 0);
      if (is_as_stored_ && stride == 1 && part == count && !is_absolute_) {
        offset_ += part;
        return stored;
      }
      for (int i = 0; i < part; ++i)
        block_[done + i] =
            is_as_stored_ ? stored[i * stride] : source.load<T>(offset_ + i * stride);
    }
    if (is_absolute_) std::transform(block_, block_ + count, block_, magnitude<T>);
    return block_;
  }

 private:
  const Loops& loops_;
  const bool is_as_stored_, is_absolute_;
  int64_t row_ = 0, left_in_row_ = 0, offset_ = 0;
  T block_[BLOCK];
};

// Pairwise, over blocks with eight running sums each. NumPy adds in that order too.
template <class T>
T sum(Reader<T>& reader, int64_t count) {
  if (count > BLOCK) {
    const int64_t half = count / 2 / LANES * LANES;
    const T first = sum(reader, half);
    return first + sum(reader, count - half);
  }
  const T* const x = reader.next(int(count));
  T s[LANES] = {};
  int i = 0;
  for (; i + LANES <= count; i += LANES)
    for (int lane = 0; lane < LANES; ++lane) s[lane] += x[i + lane];
  T total = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
  for (; i < count; ++i) total += x[i];
  return total;
}

// Element by element across blocks, which vectorises.
template <class T, class Pick>
T extreme(Reader<T>& reader, int64_t count, const Pick& pick) {
  T best[BLOCK];
  const int width = int(std::min<int64_t>(count, BLOCK));
  std::copy_n(reader.next(width), width, best);
  for (count -= width; count > 0; count -= BLOCK) {
    const int part = int(std::min<int64_t>(count, BLOCK));
    const T* const x = reader.next(part);
    for (int i = 0; i < part; ++i) best[i] = pick(best[i], x[i]);
  }
  for (int i = 1; i < width; ++i) best[0] = pick(best[0], best[i]);
  return best[0];
}

template <class T>
T reduce_as(const Loops& loops, Reduction kind, int dtype, bool is_absolute) {
  Reader<T> reader(loops, dtype == GT_AOT_BOOL ? 0 : dtype, is_absolute);
  const int64_t count = loops.count();
  if (kind == Reduction::max) {
    return extreme(reader, count, [](T a, T b) { return (b > a) | (b != b) ? b : a; });
  }
  if (kind == Reduction::min) {
    return extreme(reader, count, [](T a, T b) { return (b < a) | (b != b) ? b : a; });
  }
  const T total = sum(reader, count);
  return kind == Reduction::mean ? T(double(total) / double(count)) : total;
}

bool has_any(const Loops& loops, bool wanted) {
  bool found = false;
  for_each_row(loops, [&](int64_t, int64_t from) {
    for (int64_t i = 0; i < loops.shape[0] && !found; ++i)
      found = (loops.source.load<double>(from + i * loops.source.stride[0]) != 0) == wanted;
  });
  return found;
}

}  // namespace

void assign(const gt_aot_view& target, const Elements& source, const Setting& setting) {
  DeviceRequest request = {};
  request.verb = DeviceRequest::Verb::assign;
  request.loops = loops_over(target, elements_of(target), source);
  if (!request.loops.count()) return;
  target.device == GT_AOT_CUDA ? ask_device(request, setting) : assign_on_host(request.loops);
}

Reduction reduction_named(const char* name) {
  const char* const names[] = {"max", "min", "sum", "mean", "any", "all"};
  for (size_t number = 0; number < std::size(names); ++number) {
    if (!strcmp(names[number], name)) return Reduction(number);
  }
  give_up(formatted("a step has no reduction `%s`", name));
}

int dtype_of(Reduction kind, int array_dtype) {
  if (array_dtype > GT_AOT_FLOAT64) give_up("it reduces complex numbers");
  if (kind == Reduction::any || kind == Reduction::all) return GT_AOT_BOOL;
  if (kind == Reduction::max || kind == Reduction::min || is_real(array_dtype)) return array_dtype;
  if (kind == Reduction::mean) return GT_AOT_FLOAT64;
  return array_dtype >= GT_AOT_UINT8 ? GT_AOT_UINT64 : GT_AOT_INT64;
}

void reduce(Reduction kind, const gt_aot_view& array, bool is_absolute, void* result, void* parts,
            const Setting& setting) {
  const int dtype = dtype_of(kind, array.dtype);
  DeviceRequest request = {};
  request.verb = DeviceRequest::Verb::reduce;
  request.device_memory = parts;
  request.loops = loops_over(array, {result, dtype, 0xff, {}, {}}, elements_of(array));
  request.reduction = kind;
  request.is_absolute = is_absolute;
  if (array.device == GT_AOT_CUDA) return ask_device(request, setting);
  const Loops& loops = request.loops;
  if (kind == Reduction::any || kind == Reduction::all) {
    const bool is_any = kind == Reduction::any;
    *static_cast<uint8_t*>(result) = has_any(loops, is_any) == is_any;
    return;
  }
  with_type(dtype, [&](auto zero) {
    const auto found = reduce_as<decltype(zero)>(loops, kind, dtype, is_absolute);
    memcpy(result, &found, sizeof found);
  });
}

}  // namespace gt_aot::steps
