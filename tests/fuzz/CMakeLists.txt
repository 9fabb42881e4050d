# A project of its own, since only Clang has libFuzzer. It builds the parsers again, instrumented, and
# takes the rest from the ordinary library at ARGAND_LIBRARY.

cmake_minimum_required(VERSION 3.25)
project(argand_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/dependencies.cmake)

file(GLOB parsers CONFIGURE_DEPENDS ${root}/src/io/*.cpp)
set_property(SOURCE ${parsers} PROPERTY UNITY_GROUP io)
add_executable(fuzzer targets.cpp ${parsers} ${root}/src/core/bit_packing.cpp ${root}/src/core/layout.cpp
  ${root}/src/ops/linalg/einsum.cpp ${root}/src/ops/linalg/contraction_order.cpp)
set_target_properties(fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(fuzzer PRIVATE ${root}/include ${root}/src)
target_link_libraries(fuzzer PRIVATE ${ARGAND_LIBRARY} nlohmann_json::nlohmann_json)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
target_link_options(fuzzer PRIVATE ${sanitizers})
