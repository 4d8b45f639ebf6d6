# cmake -S . -B build -Dicon_prebuilt_DIR=$(python -m icon_prebuilt.aot --cmakedir)
cmake_minimum_required(VERSION 3.20)
project(icon_prebuilt_hosts LANGUAGES Fortran)

find_package(icon_prebuilt CONFIG REQUIRED)

add_executable(nabla2 nabla2.f90)
target_link_libraries(nabla2 PRIVATE icon_prebuilt::fortran)
