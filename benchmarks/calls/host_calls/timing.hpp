#pragma once

#include <algorithm>
#include <chrono>

// Nanoseconds for one call, in the best of several rounds.
template <class Call>
double best_time(int calls, Call call) {
  double best = 1e30;
  for (int round = 0; round < 15; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
    best = std::min(best, spent.count() / calls);
  }
  return best;
}
