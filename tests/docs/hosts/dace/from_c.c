#include <stdio.h>
@c-and-cpp.md:c:0:head@

void from_c(const double* u, double* out, int ni, int nj) {
@c-and-cpp.md:c:0@
}
