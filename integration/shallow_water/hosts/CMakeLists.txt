# cmake -S . -B build -Dshallow_water_DIR=$(python -m shallow_water.aot --cmakedir)
cmake_minimum_required(VERSION 3.20)
project(shallow_water_hosts LANGUAGES CXX)

option(WITH_FORTRAN "Build the Fortran driver" ON)
option(WITH_MPI "Also build the Fortran driver for several ranks" OFF)
option(WITH_CUDA "Also build the C++ driver for the GPU" OFF)

if(WITH_FORTRAN OR WITH_MPI)
  enable_language(Fortran)
endif()

find_package(shallow_water 1.0 CONFIG REQUIRED)

add_executable(driver_cpp driver.cpp)
target_link_libraries(driver_cpp PRIVATE shallow_water::stencils)

function(add_fortran_driver name ranks)
  add_executable(${name} driver.f90 ${ranks})
  set_property(TARGET ${name} PROPERTY Fortran_MODULE_DIRECTORY ${name}_modules)
  target_link_libraries(${name} PRIVATE shallow_water::fortran ${ARGN})
endfunction()

if(WITH_FORTRAN)
  add_fortran_driver(driver_fortran one_rank.f90)
endif()

if(WITH_MPI)
  find_package(MPI REQUIRED COMPONENTS Fortran)
  add_fortran_driver(driver_mpi mpi_ranks.f90 MPI::MPI_Fortran)
endif()

if(WITH_CUDA)
  find_package(CUDAToolkit REQUIRED)
  add_executable(driver_cuda driver.cpp)
  target_compile_definitions(driver_cuda PRIVATE ON_GPU)
  target_link_libraries(driver_cuda PRIVATE shallow_water::stencils CUDA::cudart_static)
endif()
