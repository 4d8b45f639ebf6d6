@c-and-cpp.md:cpp:0:head@

extern "C" void from_cpp(const double* u, double* out, int ni, int nj) {
@c-and-cpp.md:cpp:0@
}

void on_the_gpu(const double* u, double* out, int ni, int nj, void* stream) {
@c-and-cpp.md:cpp:1@
}
