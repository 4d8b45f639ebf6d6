// One function of one argument. The build defines its names:
// -DGT_AOT_NAME=portable_exp -DGT_AOT_FUNCTION=Exp
#include "strips.hpp"

namespace gt_aot {

using elementary::at_point;
using elementary::GT_AOT_FUNCTION;

double GT_AOT_NAME(double x) noexcept { return at_point<GT_AOT_FUNCTION<double>>(x); }
float GT_AOT_NAME(float x) noexcept { return at_point<GT_AOT_FUNCTION<float>>(x); }

template <class T>
void strip::GT_AOT_NAME(int64_t count, T* results, T* x) noexcept {
  evaluate<GT_AOT_FUNCTION<T>>(count, results, x);
}

template void strip::GT_AOT_NAME(int64_t, double*, double*) noexcept;
template void strip::GT_AOT_NAME(int64_t, float*, float*) noexcept;

}  // namespace gt_aot
