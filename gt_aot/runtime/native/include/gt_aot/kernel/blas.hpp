// What DaCe's expansions for BLAS call.
#pragma once

#include <cblas.h>
#include <dace/dace.h>

#include <dace/../../../libraries/blas/include/dace_blas.h>
