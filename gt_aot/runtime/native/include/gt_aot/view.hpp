// Typed views, the context and the exception of every model built with gt-aot. C++17.
#ifndef GT_AOT_VIEW_HPP  // not `#pragma once`: each model ships a copy
#define GT_AOT_VIEW_HPP

#include <gt_aot/abi.h>

#include <array>
#include <complex>
#include <cstddef>
#include <stdexcept>
#include <type_traits>

// Unrolled early, the loops over dimensions let a view live in registers until the call.
#if defined(__GNUC__) && !defined(__CUDACC__) && !defined(__NVCOMPILER)
#define GT_AOT_UNROLL _Pragma("GCC unroll 8")
#else
#define GT_AOT_UNROLL
#endif

namespace gt_aot {

/** A refused or failed call. */
class error : public std::runtime_error {
 public:
  error(gt_aot_status code, const char* message) : std::runtime_error(message), status_(code) {}
  gt_aot_status status() const noexcept { return status_; }

 private:
  gt_aot_status status_;
};

/** The optional last argument of a stencil: the cudaStream_t that a GPU call is queued on. */
struct context : gt_aot_context {
  context() : gt_aot_context{nullptr, 0} {}
  explicit context(void* cuda_stream, bool synchronize = false)
      : gt_aot_context{cuda_stream, synchronize ? GT_AOT_SYNCHRONIZE : 0} {}
};

namespace detail {

// Lets a braced list mix integer types, which would otherwise be a narrowing conversion.
struct index {
  template <class Integer,
            class = std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>>>
  constexpr index(Integer number) : value(static_cast<int64_t>(number)) {}
  int64_t value;
};

template <std::size_t Rank>
struct layout {
  std::array<int64_t, Rank> shape{}, stride{}, origin{};
  int64_t base = 0;
  gt_aot_device device = GT_AOT_CPU;
};

}  // namespace detail

/** Memory that is not owned, with a shape and strides. Make one with `view`. */
template <class T, std::size_t Rank>
class array_view {
  static_assert(Rank <= GT_AOT_MAX_RANK, "a view has at most GT_AOT_MAX_RANK dimensions");

 public:
  /** Without strides, it is contiguous with the last dimension fastest. */
  array_view(T* first, const detail::index* shape, const detail::index* strides) : data_(first) {
    uint64_t packed = 1;
    GT_AOT_UNROLL
    for (std::size_t i = 0; i != Rank; ++i) {
      const std::size_t d = Rank - 1 - i;
      layout_.shape[d] = shape[d].value;
      layout_.stride[d] = strides ? strides[d].value : static_cast<int64_t>(packed);
      packed *= static_cast<uint64_t>(shape[d].value);
    }
  }

  /** A view that can be written can also be read. */
  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  array_view(const array_view<Mutable, Rank>& other)
      : data_(other.data()), layout_(other.layout()) {}

  T* data() const { return data_; }
  const detail::layout<Rank>& layout() const { return layout_; }

  /** The same, where the pointer is to memory of the current CUDA device. */
  [[nodiscard]] array_view on_gpu() const {
    array_view copy = *this;
    copy.layout_.device = GT_AOT_CUDA;
    return copy;
  }

  /** Of a GT4Py field or table: the same, where the first element has this index. */
  template <std::size_t Count>
  [[nodiscard]] array_view with_origin(const detail::index (&origin)[Count]) const {
    static_assert(Count == Rank, "an origin has one index for each dimension");
    array_view copy = *this;
    for (std::size_t d = 0; d != Rank; ++d) copy.layout_.origin[d] = origin[d].value;
    return copy;
  }

  /** Of a table: the same, where the entry `base` stands for index 0. */
  [[nodiscard]] array_view with_base(int64_t base) const {
    array_view copy = *this;
    copy.layout_.base = base;
    return copy;
  }

 private:
  T* data_;
  detail::layout<Rank> layout_;
};

/** A view with strides, which count elements. */
template <class T, std::size_t Rank>
inline array_view<T, Rank> view(T* data, const detail::index (&shape)[Rank],
                                const detail::index (&strides)[Rank]) {
  return {data, shape, strides};
}

/** A contiguous view, with the last dimension fastest. */
template <class T, std::size_t Rank>
inline array_view<T, Rank> view(T* data, const detail::index (&shape)[Rank]) {
  return {data, shape, nullptr};
}

/** A view of one element, with no dimensions. */
template <class T>
array_view<T, 0> view(T* data) {
  return {data, nullptr, nullptr};
}

namespace detail {

template <class T>
constexpr int32_t dtype() {
  constexpr int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  if (std::is_same_v<T, bool>) return GT_AOT_BOOL;
  if (std::is_integral_v<T>) return (std::is_signed_v<T> ? GT_AOT_INT8 : GT_AOT_UINT8) + width;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? GT_AOT_FLOAT32 : GT_AOT_FLOAT64;
  return sizeof(T) == 8 ? GT_AOT_COMPLEX64 : GT_AOT_COMPLEX128;
}

// Lasts for one call. It leaves the entries beyond the rank unset, since nothing reads them.
class c_view {
 public:
  template <class T, std::size_t Rank>
  explicit c_view(const array_view<T, Rank>& typed) {
    using Element = std::remove_const_t<T>;
    const layout<Rank>& from = typed.layout();
    view_.data = const_cast<Element*>(typed.data());
    view_.dtype = dtype<Element>();
    view_.device = from.device;
    view_.rank = Rank;
    view_.flags = std::is_const_v<T> ? GT_AOT_READ_ONLY : 0;
    view_.base = from.base;
    GT_AOT_UNROLL
    for (std::size_t d = 0; d != Rank; ++d) {
      view_.shape[d] = from.shape[d];
      view_.stride[d] = from.stride[d];
      view_.origin[d] = from.origin[d];
    }
  }

  const gt_aot_view* get() const { return &view_; }

 private:
  gt_aot_view view_;
};

inline void check(gt_aot_status status, const char* (*last_error)()) {
  if (status != GT_AOT_OK) throw error(status, last_error());
}

}  // namespace detail
}  // namespace gt_aot

#undef GT_AOT_UNROLL

#endif
