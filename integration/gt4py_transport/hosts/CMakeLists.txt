cmake_minimum_required(VERSION 3.20)
project(transport_driver Fortran)

find_package(transport CONFIG REQUIRED)
add_executable(driver driver.f90)
target_link_libraries(driver PRIVATE transport::fortran)

option(WITH_MPI "Also build the driver that runs the step on several ranks" OFF)
if(WITH_MPI)
  find_package(MPI REQUIRED COMPONENTS Fortran)
  add_executable(ranks ranks.f90)
  target_link_libraries(ranks PRIVATE transport::fortran MPI::MPI_Fortran)
endif()
