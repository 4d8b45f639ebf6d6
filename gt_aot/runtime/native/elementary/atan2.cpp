#include "strips.hpp"

namespace gt_aot {

using elementary::at_point;
using elementary::Atan2;

double portable_atan2(double y, double x) noexcept { return at_point<Atan2<double>>(y, x); }
float portable_atan2(float y, float x) noexcept { return at_point<Atan2<float>>(y, x); }

template <class T>
void strip::portable_atan2(int64_t count, T* results, T* y, T* x) noexcept {
  evaluate<Atan2<T>>(count, results, y, x);
}

template void strip::portable_atan2(int64_t, double*, double*, double*) noexcept;
template void strip::portable_atan2(int64_t, float*, float*, float*) noexcept;

}  // namespace gt_aot
