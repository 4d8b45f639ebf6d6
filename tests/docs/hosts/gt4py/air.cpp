#include <cstdio>
#include <mymodel/stencils.hpp>

int main() {
  const int ni = 1, nj = 1, nk = 1;
  double q[25] = {0, 0, 10}, out[1];
@gt4py-cartesian.md:cpp:0@
  std::printf("%f\n", out[0]);
}
