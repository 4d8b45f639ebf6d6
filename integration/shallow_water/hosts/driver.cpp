// The model's time loop in C++:  driver_cpp SIZE LAYERS STEPS FILE
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <shallow_water/stencils.hpp>

#ifdef ON_GPU
#include "gpu_memory.hpp"
#else
#include "host_memory.hpp"
#endif

using namespace shallow_water::dynamics;
using namespace shallow_water::moisture;

static void run(int size, int layers, int steps, const char* path) {
  const double dx = 2 * 3.141592653589793 / size, dt = 0.4 * dx;
  const int n = size + 4;

  Memory memory;
  const auto field = [&](int count) {
    return memory.place(gt_aot::view(memory.zeros(count * n * n), {count, n, n}));
  };
  const auto state = field(3), first = field(3), second = field(3);
  const auto vapour = field(layers), cloud = field(layers), moved = field(layers);
  const auto rain = memory.place(gt_aot::view(memory.zeros(n * n), {n, n}));
  const auto depth = memory.place(gt_aot::view(state.data(), {n, n}));

  const gt_aot::context on = memory.context();
  const auto fill_halo = [&](const auto& array) {
    wrap_columns(array, on);
    wrap_rows(array, on);
  };

  start_jets(state, dx, 0, 0.002, on);
  start_vapour(state, vapour, 0.9, on);
  fill_halo(state);
  fill_halo(vapour);

  for (int step = 0; step < steps; ++step) {
    advance(state, state, first, dt / 3, dx, on);
    fill_halo(first);
    advance(state, first, second, dt / 2, dx, on);
    fill_halo(second);
    advance(state, second, first, dt, dx, on);
    fill_halo(first);
    diffuse(first, state, 0.002, on);
    fill_halo(state);

    transport(state, vapour, moved, dt, dx, on);
    lift(state, moved, vapour, rain, dt, dx, 0.0, on);
    transport(state, cloud, moved, dt, dx, on);
    lift(state, moved, cloud, rain, dt, dx, 0.5, on);
    condense(depth, vapour, cloud, on);
    fill_halo(vapour);
    fill_halo(cloud);
  }

  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  for (const auto& [data, count] : {std::pair{state.data(), 3},
                                    {vapour.data(), layers},
                                    {cloud.data(), layers},
                                    {rain.data(), 1}}) {
    const std::vector<double> values = memory.fetch(data, count * n * n);
    file.write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  }
}

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("expected SIZE LAYERS STEPS FILE");
  run(std::stoi(argv[1]), std::stoi(argv[2]), std::stoi(argv[3]), argv[4]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
