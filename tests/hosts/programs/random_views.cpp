// Holds the guards' verdict on random views against a count of the bytes that they touch.
#include <hand/stencils.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

static std::mt19937_64 generator(5);
alignas(16) static char memory[1 << 16];

static int64_t between(int64_t low, int64_t high) {
  return low + int64_t(generator() % uint64_t(high - low + 1));
}

static gt_aot_view draw(gt_aot_dtype dtype, int rank, int64_t longest_stride) {
  int64_t shape[3];
  for (int64_t& extent : shape) extent = between(0, 30) ? between(1, 5) : 0;
  char* data = memory + sizeof memory / 2 + 4 * between(-2 * longest_stride, 2 * longest_stride);
  gt_aot_view view = gt_aot_make_view(data, dtype, rank, shape);
  for (int d = 0; d < rank; ++d) {
    view.stride[d] =
        shape[d] == 1 ? int64_t(generator()) : between(-longest_stride, longest_stride);
  }
  return view;
}

static std::vector<char*> bytes_of(const gt_aot_view& view, int size) {
  std::vector<char*> bytes;
  for (int i = 0; i < size; ++i) bytes.push_back(static_cast<char*>(view.data) + i);
  for (int d = 0; d < view.rank; ++d) {
    std::vector<char*> repeated;
    for (int64_t i = 0; i < view.shape[d]; ++i) {
      for (char* byte : bytes) repeated.push_back(byte + i * view.stride[d] * size);
    }
    bytes = repeated;
  }
  std::sort(bytes.begin(), bytes.end());
  return bytes;
}

int main() {
  int counts[3] = {};
  const char* const words[] = {nullptr, "overlap one another", "but shares memory"};
  for (int trial = 0; trial < 20000; ++trial) {
    const int64_t longest = between(1, 100);
    const gt_aot_view out = draw(GT_AOT_INT32, 3, longest), u = draw(GT_AOT_COMPLEX64, 2, longest);
    const std::vector<char*> written = bytes_of(out, 4), read = bytes_of(u, 8);
    const auto is_read = [&](char* at) { return std::binary_search(read.begin(), read.end(), at); };
    const int expected = std::adjacent_find(written.begin(), written.end()) != written.end() ? 1
                         : std::any_of(written.begin(), written.end(), is_read)              ? 2
                                                                                             : 0;
    const gt_aot_status status = hand_ops_any_views(&out, &u, nullptr);
    if (!status != !expected || (status && !std::strstr(hand_last_error(), words[expected]))) {
      return std::printf("trial %d: expected %d, got %s\n", trial, expected, hand_last_error());
    }
    ++counts[expected];
  }

  // Extreme views have no brute-force answer. They must get some verdict without overflowing.
  for (int trial = 0; trial < 20000; ++trial) {
    gt_aot_view views[] = {draw(GT_AOT_INT32, 3, 1), draw(GT_AOT_COMPLEX64, 2, 1)};
    for (gt_aot_view& view : views) {
      for (int d = 0; d < view.rank; ++d) view.stride[d] = int64_t(generator()) >> between(0, 63);
      view.shape[between(0, 1)] = int64_t(generator() >> between(0, 63));
      view.stride[between(0, 1)] *= between(0, 1);
    }
    if (hand_ops_any_views(&views[0], &views[1], nullptr) > GT_AOT_OVERFLOW_ERROR) return 1;
  }
  std::puts(*std::min_element(counts, counts + 3) > 1000 ? "passed" : "too few of one verdict");
}
