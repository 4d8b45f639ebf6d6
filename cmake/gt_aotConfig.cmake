# find_package(gt_aot): builds stencils from a CMake project that has no pyproject.toml.
#
#   gt_aot_add_library(<name>
#     STENCILS <module or module:name>...
#     [PYTHONPATH <dir>...]     where the modules are; by default the current source folder
#     [SETTINGS <line>...]      more lines of [tool.gt-aot], such as [[fp-mode = "fast"]]
#     [VERSION <version>]       by default the project's
#     [EXCLUDE_FROM_INSTALL])
#
# This defines <name>::stencils and <name>::fortran, and installs a package that defines them again.
# gt_aot_PYTHON is the interpreter that has gt-aot.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(gt_aot_FOUND FALSE)
  set(gt_aot_NOT_FOUND_MESSAGE "gt-aot needs CMake 3.20 or later.")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...4.0)

function(_gt_aot_find_python)
  set(chosen ${gt_aot_PYTHON})
  if(NOT chosen)
    # Installed, this file lies in <environment>/lib/python3.x/site-packages/gt_aot/cmake.
    get_filename_component(own "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../../../bin" ABSOLUTE)
    set(chosen ${Python_EXECUTABLE} ${Python3_EXECUTABLE} "${own}/python" python3 python)
  endif()
  foreach(python IN LISTS chosen)
    execute_process(
      COMMAND "${python}" -c "import gt_aot, sys; print(sys.executable, *gt_aot.__path__, sep=';')"
      WORKING_DIRECTORY /
      RESULT_VARIABLE failed OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(NOT failed)
      list(POP_FRONT answer executable package)
      set(gt_aot_PYTHON "${executable}" CACHE FILEPATH "The Python interpreter that has gt-aot")
      set(_gt_aot_package "${package}" CACHE INTERNAL "")
      return()
    endif()
  endforeach()
  list(JOIN chosen ", " tried)
  set(gt_aot_FOUND FALSE PARENT_SCOPE)
  set(gt_aot_NOT_FOUND_MESSAGE
    "None of ${tried} can import gt_aot. Set gt_aot_PYTHON to a Python that can." PARENT_SCOPE)
endfunction()

function(_gt_aot_toml_strings result)
  list(TRANSFORM ARGN REPLACE "([\\\"])" "\\\\\\1")
  list(JOIN ARGN "\", \"" joined)
  set(${result} "\"${joined}\"" PARENT_SCOPE)
endfunction()

function(gt_aot_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    EXCLUDE_FROM_INSTALL VERSION "STENCILS;PYTHONPATH;SETTINGS")
  if(NOT name MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "gt_aot_add_library: the name \"${name}\" starts every C and Fortran name, "
      "so it must be a letter followed by letters, digits and underscores.")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS OR NOT arg_STENCILS)
    message(FATAL_ERROR "gt_aot_add_library: expected ${name} STENCILS <module>... "
      "[PYTHONPATH <dir>...], got ${name} ${ARGN}")
  endif()

  if(NOT arg_PYTHONPATH)
    set(arg_PYTHONPATH .)
  endif()
  set(folders "")
  foreach(folder IN LISTS arg_PYTHONPATH)
    get_filename_component(folder "${folder}" ABSOLUTE)
    if(NOT IS_DIRECTORY "${folder}")
      message(FATAL_ERROR "gt_aot_add_library: PYTHONPATH ${folder} is not a folder.")
    endif()
    list(APPEND folders "${folder}")
  endforeach()
  if(NOT DEFINED arg_VERSION)
    set(arg_VERSION "${PROJECT_VERSION}")
  endif()

  set(project "${CMAKE_CURRENT_BINARY_DIR}/${name}.gt-aot")
  set(root "${project}/prefix")
  _gt_aot_toml_strings(folders ${folders})
  _gt_aot_toml_strings(stencils ${arg_STENCILS})
  _gt_aot_toml_strings(version "${arg_VERSION}")
  list(JOIN arg_SETTINGS "\n" settings)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/pyproject.toml.in"
    "${project}/pyproject.toml" @ONLY)
  file(MAKE_DIRECTORY "${root}/include")

  set(environment "")
  if(CMAKE_CXX_COMPILER_LOADED)
    list(APPEND environment "CXX=${CMAKE_CXX_COMPILER}${CMAKE_CXX_COMPILER_ARG1}")
  endif()
  if(CMAKE_CUDA_COMPILER_LOADED)
    list(APPEND environment "CUDACXX=${CMAKE_CUDA_COMPILER}")
  endif()

  # The report is the one file that every run writes. The rest keep their timestamps where they can.
  add_custom_command(
    OUTPUT "${project}/report.json"
    BYPRODUCTS
      "${root}/lib/lib${name}_stencils.so"
      "${root}/include/${name}/stencils.h"
      "${root}/include/${name}/stencils.hpp"
      "${root}/share/${name}/${name}.f90"
    COMMAND "${CMAKE_COMMAND}" -E env ${environment}
      "${gt_aot_PYTHON}" -m gt_aot build "${project}" --prefix "${root}"
      --report "${project}/report.json" --depfile "${project}/sources.d"
    DEPENDS "${project}/pyproject.toml" "${_gt_aot_package}/__init__.py"
    DEPFILE "${project}/sources.d"
    COMMENT "Building the stencils of ${name}"
    VERBATIM USES_TERMINAL)
  add_custom_target(${name}_stencils ALL DEPENDS "${project}/report.json")

  include("${_gt_aot_package}/runtime/cmake/import_model.cmake")
  _gt_aot_import_model(${name} "${root}")
  add_dependencies(${name}::stencils ${name}_stencils)

  if(NOT arg_EXCLUDE_FROM_INSTALL)
    install(DIRECTORY "${root}/" DESTINATION . USE_SOURCE_PERMISSIONS)
  endif()
endfunction()

_gt_aot_find_python()
cmake_policy(POP)
