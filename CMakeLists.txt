cmake_minimum_required(VERSION 3.25)
project(argand VERSION 0.3.0 LANGUAGES CXX DESCRIPTION "Tensors in which complex numbers come first")

option(ARGAND_PYTHON "Build the Python module" OFF)
option(ARGAND_TESTS "Build the C++ tests" OFF)
option(ARGAND_BUNDLE_OPENBLAS "Prefer the build's Python's OpenBLAS to an installed one" OFF)
set(ARGAND_TARGETS "" CACHE STRING "Instruction sets to build kernels for; empty means all")
set(ARGAND_SANITIZER "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(CMAKE_CXX_BYTE_ORDER STREQUAL BIG_ENDIAN)
  message(FATAL_ERROR "Argand needs a little-endian target: it reads files' bytes as they lie.")
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# What the library, its bindings and its tests all build with.
add_library(argand_internal INTERFACE)
target_include_directories(argand_internal INTERFACE include src)
target_compile_options(argand_internal INTERFACE
  -O2 -Wall -Wextra -ffp-contract=off -fno-math-errno -fno-semantic-interposition
  # GCC 12 can mistake an address of its own making for null, and then drop calls that store to it.
  $<$<CXX_COMPILER_ID:GNU>:-fno-delete-null-pointer-checks>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  target_compile_options(argand_internal INTERFACE
    # GCC would note, thousands of times, that version 9 passed some structs differently.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>
    # Here it would keep structs of over 16 bytes in memory, and lanes are such structs.
    $<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=256>)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/cpu/kernels/")
add_library(argand SHARED ${sources})
add_library(argand::argand ALIAS argand)
target_compile_features(argand PUBLIC cxx_std_20)
target_include_directories(argand PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(argand PRIVATE
  argand_internal nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(argand PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>)
set_property(SOURCE src/core/version.cpp PROPERTY COMPILE_DEFINITIONS
  ARGAND_VERSION="${PROJECT_VERSION}")
set_property(SOURCE src/io/json.cpp PROPERTY COMPILE_OPTIONS -O3) # Lexes a quarter faster.

include(cmake/kernels.cmake)
include(cmake/cuda.cmake)
include(cmake/openblas.cmake)
include(cmake/install.cmake)
if(ARGAND_SANITIZER)
  include(cmake/sanitize.cmake)
endif()

add_subdirectory(benchmarks/cpp EXCLUDE_FROM_ALL)
if(ARGAND_PYTHON)
  add_subdirectory(python)
endif()
if(ARGAND_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(NOT CMAKE_CXX_COMPILER_LAUNCHER) # It would defeat ccache.
  include(cmake/build_time.cmake)
endif()
