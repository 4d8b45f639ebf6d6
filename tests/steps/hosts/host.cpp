#include <algorithm>
#include <cstdio>
#include <numeric>
#include <stepped/steps.hpp>
#include <vector>

int main() {
  constexpr int rows = 6, columns = 5;
  std::vector<double> tracer(rows * columns), now(tracer);
  std::iota(tracer.begin(), tracer.end(), 0);

  stepped::aot::advance step;
  step.load("advance.state");
  step.set("rate", 0.25);
  step.on("exchange", [](gt_aot_host_call& call) {
    for (int at = 0; at < 2; ++at) {
      double* values = static_cast<double*>(call.arguments[at].view.data);
      std::copy_n(values + (rows - 2) * columns, columns, values);
    }
  });
  for (int number = 0; number < 3; ++number) {
    step({{"is_first", number == 0},
          {"dt", 0.5},
          {"tracer", gt_aot::view(tracer.data(), {rows, columns})}});
  }
  step.read("now_u", gt_aot::view(now.data(), {rows, columns}));
  for (const auto& values : {now, tracer, {step.get("peak").real}})
    for (const double each : values) std::printf("%.17g\n", each);

  step.on("exchange", [](gt_aot_host_call&) { throw std::domain_error("the link is down"); });
  try {
    step({{"dt", 1}});
  } catch (const std::domain_error& error) {
    std::puts(error.what());
  }
}
