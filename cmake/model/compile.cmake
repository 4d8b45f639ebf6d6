# Compiles one source into an object, or one header into a precompiled header.
#
#   GT_AOT_SOURCE              the file
#   GT_AOT_INCLUDE_DIR         gt-aot's own headers
#   GT_AOT_SYSTEM_INCLUDE_DIRS DaCe's or Python's
#   GT_AOT_ARCH_FLAGS          select the CPU level; empty where the default is the baseline
#   GT_AOT_FP_MODE             strict, contract or fast
#   GT_AOT_IS_KERNEL           whether it holds stencils' loops
#   GT_AOT_MACROS              each as NAME or NAME=VALUE
#   GT_AOT_OPTIMISATION        full, or moderate or none where the time to compile matters more
#   GT_AOT_DEBUG               whether debuggers are to find its lines
#   GT_AOT_PRECOMPILE          whether the source is the header to precompile
#   GT_AOT_PRECOMPILED_HEADER  a header to include first, which has its .gch beside it

# The cache watches the headers that a unit includes. Those of the system go with the compiler.
string(REPLACE "-MD" "-MMD" CMAKE_DEPFILE_FLAGS_${GT_AOT_LANGUAGE}
       "${CMAKE_DEPFILE_FLAGS_${GT_AOT_LANGUAGE}}")

add_library(product OBJECT "${GT_AOT_SOURCE}")
target_link_libraries(product PRIVATE ${needed_targets})
target_include_directories(product PRIVATE "${GT_AOT_INCLUDE_DIR}")
target_include_directories(product SYSTEM PRIVATE ${GT_AOT_SYSTEM_INCLUDE_DIRS})
target_compile_definitions(product PRIVATE ${GT_AOT_MACROS})
file(GENERATE OUTPUT product.txt CONTENT "$<TARGET_OBJECTS:product>")

if(GT_AOT_LANGUAGE STREQUAL "CUDA")
  set(fp_strict --fmad=false)
  set(fp_contract --fmad=true)
  set(fp_fast --use_fast_math)
  target_compile_options(product PRIVATE --expt-relaxed-constexpr ${fp_${GT_AOT_FP_MODE}})
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    # In nvcc 13.0 this pass drops the offset of a load that stands under a condition in a loop.
    # A release that lacks the option says so, and goes on.
    target_compile_options(product PRIVATE "-Xcicc=--Xllc,-do-base-address-strength-reduce=0")
  endif()
  if(GT_AOT_DEBUG)
    target_compile_options(product PRIVATE -g -lineinfo)
  endif()
  return()
endif()

# These follow the user's flags, so the settings hold whatever CXXFLAGS says.
set(fp_strict -fno-fast-math -ffp-contract=off)
set(fp_contract -fno-fast-math -ffp-contract=fast -fno-trapping-math)
set(fp_fast -ffast-math)
target_compile_options(product PRIVATE ${GT_AOT_ARCH_FLAGS} ${fp_${GT_AOT_FP_MODE}})
set(optimisation_none -O0)
set(optimisation_moderate -O2 -ftree-vectorize)
target_compile_options(product PRIVATE ${optimisation_${GT_AOT_OPTIMISATION}})
if(GT_AOT_DEBUG)
  target_compile_options(product PRIVATE -g -O1 -fno-omit-frame-pointer)
endif()
if(GT_AOT_IS_KERNEL)
  target_compile_options(product PRIVATE -fopenmp-simd -fno-math-errno)
endif()

cmake_path(GET GT_AOT_INCLUDE_DIR PARENT_PATH runtime_dir)
cmake_path(GET CMAKE_BINARY_DIR PARENT_PATH step_dir)
target_compile_options(product PRIVATE "-ffile-prefix-map=${step_dir}=."
                                       "-ffile-prefix-map=${runtime_dir}=gt_aot")

if(GT_AOT_PRECOMPILE)
  set_source_files_properties("${GT_AOT_SOURCE}" PROPERTIES COMPILE_OPTIONS "-xc++-header")
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(product PRIVATE "SHELL:-Xclang -fno-pch-timestamp"
                                           -fpch-instantiate-templates)
  endif()
elseif(GT_AOT_PRECOMPILED_HEADER)
  target_compile_options(product PRIVATE -Winvalid-pch -include "${GT_AOT_PRECOMPILED_HEADER}")
endif()
