// Kept apart, since it takes longer to compile than all the rest.
#pragma once

#ifdef __CUDACC__
#include <cuda/std/complex>
#else
#include <complex>
#endif

namespace gt_aot {

#ifdef __CUDACC__
using ::cuda::std::complex;
#else
using std::complex;
#endif

}  // namespace gt_aot
