#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <hand/stencils.hpp>
#include <string>
#include <vector>

#define CHECK(test) ((test) ? void() : (std::printf("line %d\n", __LINE__), std::exit(1)))

namespace ops = hand::ops;
using gt_aot::view;

using Input = gt_aot::array_view<const double, 2>;
using Output = gt_aot::array_view<double, 2>;
static_assert(std::is_convertible_v<Output, Input> && !std::is_convertible_v<Input, Output>);
static_assert(!std::is_convertible_v<gt_aot::array_view<float, 2>, Input>);
static_assert(!std::is_convertible_v<gt_aot::array_view<double, 3>, Input>);
static_assert(std::is_base_of_v<std::runtime_error, gt_aot::error>);

int main() {
  const std::vector<double> u = {1, 2, 3, 4, 5, 6};
  std::vector<double> out(10);
  const int rows = 2;
  const std::size_t columns = 3;

  ops::scale(view(u.data(), {rows, columns}), view(out.data() + 1, {rows, columns}, {5, 1}));
  CHECK((out == std::vector<double>{0, 2, 4, 6, 0, 0, 8, 10, 12, 0}));
  CHECK(std::fegetround() == FE_TONEAREST && !std::fetestexcept(FE_ALL_EXCEPT));

  try {
    ops::scale(view(u.data(), {2, 3}), view(out.data(), {3, 3}), 1.0);
    CHECK(false);
  } catch (const gt_aot::error& error) {
    CHECK(error.status() == GT_AOT_VALUE_ERROR);
    CHECK(std::string(error.what()).find("hand.ops.scale: argument 'out' has shape (3, 3)") == 0);
  }

  const int32_t e2c[] = {11, 13, 12, 0};
  ops::neighbour_sum(view(u.data(), {6}).with_origin({10}), view(out.data(), {2}),
                     view(e2c, {2, 2}).with_base(1));
  CHECK(out[0] == 4 && out[1] == 2);

  std::complex<float> echoed;
  ops::echo_complex64({1, 2}, view(&echoed, {1}));
  CHECK(echoed == std::complex<float>(1, 2));

  int64_t seen[6];
  int stream;
  ops::probe(view(u.data(), {6}).on_gpu(), view(seen, {6}).on_gpu(), gt_aot::context(&stream));
  CHECK(seen[0] == 3 && seen[1] == reinterpret_cast<int64_t>(&stream) && seen[3] == 0);

  std::puts("passed");
}
