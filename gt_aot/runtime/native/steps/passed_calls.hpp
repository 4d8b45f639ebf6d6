// The latest calls from one place in a step that have passed the guards. A time loop repeats a few,
// and the guards are a function of the views and of the whole numbers alone.
#pragma once

#include <string.h>

#include <algorithm>
#include <gt_aot/table.hpp>
#include <vector>

namespace gt_aot::steps {

class PassedCalls {
 public:
  explicit PassedCalls(const api::Stencil& stencil) {
    for (int at = 0; at < stencil.array_count; ++at) key_words_ += 4 + 3 * stencil.arrays[at].rank;
    key_words_ += stencil.scalar_count;
    entry_words_ = key_words_ + 2 + stencil.size_count;
    words_.resize((CAPACITY + 1) * entry_words_);
  }

  // Does what `api::check` would, if it knows the call. Otherwise `remember` may follow.
  bool recall(api::Call& call) {
    write_key(call, entry(CAPACITY));
    for (int age = 1; age <= std::min<int64_t>(count_, CAPACITY); ++age) {
      const int64_t* known = entry((count_ - age) % CAPACITY);
      if (memcmp(known, entry(CAPACITY), key_words_ * sizeof(int64_t))) continue;
      known += key_words_;
      call.device = int(known[0]), call.is_in_place = known[1];
      std::copy_n(known + 2, call.stencil.size_count, call.sizes);
      return true;
    }
    return false;
  }

  void remember(const api::Call& call) {
    int64_t* found = std::copy_n(entry(CAPACITY), key_words_, entry(count_++ % CAPACITY));
    found[0] = call.device, found[1] = call.is_in_place;
    std::copy_n(call.sizes, call.stencil.size_count, found + 2);
  }

 private:
  static constexpr int CAPACITY = 8;  // three pairs of time levels, swapped each in its own rhythm

  int64_t* entry(int64_t number) { return words_.data() + number * entry_words_; }

  static void write_key(const api::Call& call, int64_t* key) {
    const api::Stencil& stencil = call.stencil;
    for (int at = 0; at < stencil.array_count; ++at) {
      const gt_aot_view& view = *call.arrays[at];
      static_assert(offsetof(gt_aot_view, shape) == 4 * sizeof(int64_t));
      memcpy(key, &view, offsetof(gt_aot_view, shape));
      key += 4;
      for (int d = 0; d < stencil.arrays[at].rank; ++d)
        *key++ = view.shape[d], *key++ = view.stride[d], *key++ = view.origin[d];
    }
    for (int at = 0; at < stencil.scalar_count; ++at)
      *key++ = stencil.scalars[at].dtype < GT_AOT_FLOAT32 ? call.scalars[at].integer : 0;
  }

  std::vector<int64_t> words_;  // the entries, and then the call at hand
  int64_t key_words_ = 0, entry_words_, count_ = 0;
};

}  // namespace gt_aot::steps
