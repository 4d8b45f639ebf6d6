// host DTYPE FUNCTIONS POINTS: gives each function's results in SIMD lanes, then from scalar calls.
#include <elementary/stencils.hpp>
#include <fstream>
#include <string>
#include <vector>

template <class T, class Call>
void evaluate(int functions, int64_t points, Call call) {
  std::ifstream arguments("arguments");
  std::ofstream results("results");
  std::vector<T> given(2 * points), found(2 * points);
  const auto half = [&](std::vector<T>& both, int n) {
    return gt_aot::view(both.data() + n * points, {points});
  };
  for (int which = 0; which < functions; ++which) {
    arguments.read(reinterpret_cast<char*>(given.data()), 2 * points * sizeof(T));
    call(which, half(given, 0), half(given, 1), half(found, 0), half(found, 1));
    results.write(reinterpret_cast<char*>(found.data()), 2 * points * sizeof(T));
  }
}

int main(int, char** words) {
  namespace ops = elementary::ops;
  const int functions = std::stoi(words[2]), points = std::stoi(words[3]);
  if (std::string(words[1]) == "float64") {
    evaluate<double>(functions, points, [](int which, auto x, auto y, auto in_lanes, auto alone) {
      ops::float64(which, x, y, in_lanes);
      ops::scalar_float64(which, x, y, alone);
    });
  } else {
    evaluate<float>(functions, points, [](int which, auto x, auto y, auto in_lanes, auto alone) {
      ops::float32(which, x, y, in_lanes);
      ops::scalar_float32(which, x, y, alone);
    });
  }
}
