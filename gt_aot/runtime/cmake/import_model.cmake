# Gives a model that gt-aot has built under `root` its two targets.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...4.0)

function(_gt_aot_import_model name root)
  add_library(${name}::stencils SHARED IMPORTED GLOBAL)
  set_target_properties(${name}::stencils PROPERTIES
    IMPORTED_LOCATION "${root}/lib/lib${name}_stencils.so"
    IMPORTED_SONAME "lib${name}_stencils.so"
    INTERFACE_INCLUDE_DIRECTORIES "${root}/include")
  if(CMAKE_CXX_COMPILER_LOADED)
    set_property(TARGET ${name}::stencils PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_17)
  endif()

  # Imported, so that a host can export a library that links it.
  add_library(${name}::fortran INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${name}::fortran INTERFACE ${name}_fortran_modules)

  set(source "${root}/share/${name}/${name}.f90")
  if(CMAKE_Fortran_COMPILER_LOADED)
    _gt_aot_compile_modules(${name} "${source}")
  else()
    # The host may yet enable Fortran.
    cmake_language(EVAL CODE
      "cmake_language(DEFER CALL _gt_aot_compile_modules ${name} [==[${source}]==])")
  endif()
endfunction()

# Module files belong to one version of one compiler, so the host's own compiler makes them.
function(_gt_aot_compile_modules name source)
  if(NOT CMAKE_Fortran_COMPILER_LOADED)
    return()
  endif()
  set(target ${name}_fortran_modules)
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  file(MAKE_DIRECTORY "${modules}")
  add_library(${target} STATIC EXCLUDE_FROM_ALL "${source}")
  set_target_properties(${target} PROPERTIES
    Fortran_FORMAT FREE
    Fortran_MODULE_DIRECTORY "${modules}"
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} INTERFACE "${modules}")
  target_link_libraries(${target} PUBLIC ${name}::stencils)
endfunction()

cmake_policy(POP)
