# Finds what kernels may need, and makes the target gt_aot_<need> of each need in GT_AOT_NEEDS.
# What detection has found, later steps take from the cache.

if("system" IN_LIST GT_AOT_NEEDS)
  set(THREADS_PREFER_PTHREAD_FLAG ON)
  find_package(Threads REQUIRED)
  add_library(gt_aot_system INTERFACE)
  target_link_libraries(gt_aot_system INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
endif()

if("openmp" IN_LIST GT_AOT_NEEDS)
  find_package(OpenMP COMPONENTS CXX)
  if(NOT OpenMP_CXX_FOUND)
    message(FATAL_ERROR "${CMAKE_CXX_COMPILER} has no OpenMP. Install its OpenMP runtime, or set "
                        "`openmp = false` in [tool.gt-aot].")
  endif()
  add_library(gt_aot_openmp INTERFACE)
  target_link_libraries(gt_aot_openmp INTERFACE OpenMP::OpenMP_CXX)
endif()

set(BLA_VENDOR "${GT_AOT_BLAS}")
set(blas_cure "Install it, add it to CMAKE_PREFIX_PATH, or change `blas` in [tool.gt-aot].")

if("blas" IN_LIST GT_AOT_NEEDS)
  find_package(BLAS)
  find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas flexiblas blis)
  if(NOT BLAS_FOUND OR NOT CBLAS_INCLUDE_DIR)
    message(FATAL_ERROR "The BLAS ${GT_AOT_BLAS} or its cblas.h was not found. ${blas_cure}")
  endif()
  add_library(gt_aot_blas INTERFACE)
  target_link_libraries(gt_aot_blas INTERFACE BLAS::BLAS)
  target_include_directories(gt_aot_blas SYSTEM INTERFACE "${CBLAS_INCLUDE_DIR}")
endif()

if("lapack" IN_LIST GT_AOT_NEEDS)
  find_package(LAPACK)
  find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas flexiblas)
  # Some vendors hold the C interface in LAPACK itself.
  find_library(LAPACKE_LIBRARY lapacke)
  if(NOT LAPACK_FOUND OR NOT LAPACKE_INCLUDE_DIR)
    message(FATAL_ERROR "The LAPACK ${GT_AOT_BLAS} or its lapacke.h was not found. ${blas_cure}")
  endif()
  add_library(gt_aot_lapack INTERFACE)
  target_link_libraries(gt_aot_lapack INTERFACE
                        "$<$<BOOL:${LAPACKE_LIBRARY}>:${LAPACKE_LIBRARY}>" LAPACK::LAPACK)
  target_include_directories(gt_aot_lapack SYSTEM INTERFACE "${LAPACKE_INCLUDE_DIR}")
endif()

list(TRANSFORM GT_AOT_NEEDS PREPEND gt_aot_ OUTPUT_VARIABLE needed_targets)
