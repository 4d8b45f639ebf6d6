# cmake -S . -B build -Dicon_prebuilt_DIR=$(python -m icon_prebuilt.aot --cmakedir)
cmake_minimum_required(VERSION 3.20)
project(wave_hosts LANGUAGES CXX)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()

find_package(icon_prebuilt CONFIG REQUIRED)

add_executable(wave_cpp wave.cpp)
target_link_libraries(wave_cpp PRIVATE icon_prebuilt::stencils)

if(CMAKE_Fortran_COMPILER)
  add_executable(wave_fortran wave.f90)
  target_link_libraries(wave_fortran PRIVATE icon_prebuilt::fortran)
endif()
