# Installed packages come first, so that a C++ user needs no Python. What is not installed comes from
# the build requirements in pyproject.toml.

find_package(Threads REQUIRED)

# Sets `result` to the folder of a package of the build's Python, or to nothing. It is not imported.
function(find_python_package result package)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
      "from importlib.util import find_spec; print(*find_spec('${package}').submodule_search_locations)"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

# Defines the header-only `target`: from the folder in `variable` if that is set, else from the
# installed CMake package, else from a folder inside a Python package.
function(find_headers target variable)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "HEADER;PYTHON_PACKAGE;SUBFOLDER" "PACKAGE")
  if(NOT ${variable})
    find_package(${arg_PACKAGE} CONFIG QUIET)
    if(TARGET ${target})
      return()
    endif()
    find_python_package(folder ${arg_PYTHON_PACKAGE})
    find_path(${variable} ${arg_HEADER} PATHS "${folder}/${arg_SUBFOLDER}" NO_DEFAULT_PATH)
  endif()
  if(NOT ${variable})
    list(JOIN arg_PACKAGE " " package)
    message(FATAL_ERROR "${package} was not found. Install it, or set ${variable} to the folder "
      "that holds ${arg_HEADER}. See docs/building.md.")
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${variable}})
endfunction()

find_headers(xsimd XSIMD_INCLUDE_DIR
  PACKAGE xsimd 14 HEADER xsimd/xsimd.hpp PYTHON_PACKAGE pythran)
find_headers(nlohmann_json::nlohmann_json JSON_INCLUDE_DIR
  PACKAGE nlohmann_json 3.11 HEADER nlohmann/json.hpp PYTHON_PACKAGE nlohmann_json SUBFOLDER include)
