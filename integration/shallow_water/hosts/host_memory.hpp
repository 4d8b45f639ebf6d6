#pragma once

#include <gt_aot/view.hpp>
#include <vector>

// Owns the driver's arrays, on the host.
class Memory {
 public:
  double* zeros(std::size_t count) { return arrays_.emplace_back(count).data(); }

  template <class View>
  View place(const View& view) const {
    return view;
  }

  gt_aot::context context() const { return {}; }

  std::vector<double> fetch(const double* data, std::size_t count) const {
    return {data, data + count};
  }

 private:
  std::vector<std::vector<double>> arrays_;
};
