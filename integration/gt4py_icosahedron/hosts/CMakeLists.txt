# cmake -S . -B build -Dicosahedron_DIR=$(python -m icosahedron.aot --cmakedir)
cmake_minimum_required(VERSION 3.20)
project(icosahedron_hosts LANGUAGES Fortran)

find_package(icosahedron 1.0 CONFIG REQUIRED)

add_executable(driver driver.f90)
target_link_libraries(driver PRIVATE icosahedron::fortran)
