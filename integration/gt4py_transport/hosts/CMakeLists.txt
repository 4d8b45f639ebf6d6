cmake_minimum_required(VERSION 3.20)
project(transport_driver Fortran)

find_package(transport CONFIG REQUIRED)
add_executable(driver driver.f90)
target_link_libraries(driver PRIVATE transport::fortran)
