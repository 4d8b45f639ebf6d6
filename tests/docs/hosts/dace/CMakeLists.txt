cmake_minimum_required(VERSION 3.20)
project(host C CXX Fortran)
add_executable(host host.f90 from_c.c from_cpp.cpp)
@linking.md:cmake:0@
