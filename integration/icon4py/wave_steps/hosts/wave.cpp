// The same loop from C++, on the GPU if it is given the argument `cuda`. It swaps the arrays that
// the core has loaded, and writes cpp.bin.
#include <fstream>
#include <icon_prebuilt/steps.hpp>
#include <string>
#include <vector>

int main(int count, char** arguments) {
  const auto device = count > 1 && arguments[1] == std::string("cuda") ? GT_AOT_CUDA : GT_AOT_CPU;
  icon_prebuilt::aot::dycore core;
  icon_prebuilt::aot::diffusion smoother;
  core.load("dycore.state", device);
  smoother.load("diffusion.state", device);
  const auto on_one_rank = [](gt_aot_host_call&) {};
  core.on("exchange", on_one_rank);
  for (const char* name : {"exchange", "ExchangeRuntime", "HaloExchangeWaitRuntime"})
    smoother.on(name, on_one_rank);

  const auto held = [&](const std::string& name) { return core.get(name.c_str()).view; };
  const auto swap = [&](const std::string& first, const std::string& second) {
    const gt_aot_view was_first = held(first);
    core.set(first.c_str(), held(second));
    core.set(second.c_str(), was_first);
  };
  const auto swap_tendencies = [&](const std::string& wind) {
    swap(wind + "_advective_tendency_predictor", wind + "_advective_tendency_corrector");
  };
  const auto diffuse = [&](double dtime, bool initial_run) {
    smoother({{"vn", held("current_vn")},
              {"w", held("current_w")},
              {"exner", held("current_exner")},
              {"theta_v", held("current_theta_v")},
              {"dtime", dtime},
              {"initial_run", initial_run}});
  };
  const std::string prognostics[] = {"vn", "w", "rho", "exner", "theta_v"};

  for (int step = 1; step <= 10; ++step) {
    const double dtime = step <= 6 ? 240 : 180;
    const int substeps = step <= 6 ? 5 : 3;
    if (step == 1) diffuse(dtime, true);
    for (int substep = 1; substep <= substeps; ++substep) {
      if (step > 1 || substep > 1) swap_tendencies("vertical_wind");
      if (substep > 1) swap_tendencies("normal_wind");
      core({{"second_order_divdamp_factor", step <= 6 ? 0.032 / (step * step) : 0.0},
            {"dtime", dtime / substeps},
            {"ndyn_substeps_var", substeps},
            {"at_initial_timestep", step == 1},
            {"lprep_adv", true},
            {"at_first_substep", substep == 1},
            {"at_last_substep", substep == substeps}});
      for (const std::string& name : prognostics) swap("current_" + name, "next_" + name);
    }
    diffuse(dtime, false);
  }

  std::vector<double> results;
  for (const std::string& name : prognostics) {
    const gt_aot_view field = held("current_" + name);
    const int64_t points = field.shape[0], levels = field.shape[1];
    results.resize(results.size() + points * levels);
    double* const first = results.data() + results.size() - points * levels;
    core.read(("current_" + name).c_str(), gt_aot::view(first, {points, levels}, {1, points}));
  }
  results.push_back(core.get("max_vertical_cfl").real);
  std::ofstream("cpp.bin", std::ios::binary)
      .write(reinterpret_cast<const char*>(results.data()), results.size() * sizeof(double));
}
