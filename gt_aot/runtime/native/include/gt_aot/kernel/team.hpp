// Shares a loop nest out among threads. Generated code holds no OpenMP region of its own.
#pragma once

#include <cstdint>

namespace gt_aot::cpu {

// One thread's part of the two outermost loops.
struct Tile {
  int64_t start[2];
  int64_t stop[2];
  int thread;
};

// The size of a team that the calling thread would start now.
int most_threads();

class Team {
 public:
  // `work` is about the number of operations in the whole nest.
  Team(int64_t outer, int64_t inner, double work)
      : counts_{outer, inner}, size_(work < least_shared_work ? 1 : size_for(work)) {}

  int size() const { return size_; }

  template <class Nest>
  void run(const Nest& nest) const {
    if (size_ == 1) return nest(Tile{{0, 0}, {counts_[0], counts_[1]}, 0});
    share([](const void* erased, Tile tile) { (*static_cast<const Nest*>(erased))(tile); }, &nest);
  }

 private:
  // Less than this is done in the time that it takes to start and to join two threads.
  static constexpr double least_shared_work = 32768;

  static int size_for(double work);
  void share(void (*call)(const void*, Tile), const void* nest) const;
  Tile tile(int thread) const;

  int64_t counts_[2];
  int size_;
};

}  // namespace gt_aot::cpu
