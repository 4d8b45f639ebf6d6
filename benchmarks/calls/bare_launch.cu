// The kernel of smallest_model.py with no guards, for nvcc and for CuPy's RawKernel.
extern "C" __global__ void corner(const double* u, double* out, double factor) {
  out[0] = factor * u[0];
}

#ifndef __CUDACC_RTC__
extern "C" void launch_many(const double* u, double* out, int count) {
  for (int call = 0; call < count; ++call) corner<<<1, 1>>>(u, out, 2.0);
}
#endif
