# Most of a small file's compile time goes on the headers and templates that its neighbours share. So
# headers are precompiled, and files are compiled in groups, within which private names must differ.
# Files with inner loops stay apart, since a large unit limits inlining.

# Moves the files that match the patterns to `group`, but for those whose `using namespace` would leak.
function(compile_together target group)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  file(GLOB files ${ARGN})
  foreach(file IN LISTS files)
    file(STRINGS ${file} directives REGEX "^using namespace [a-z_]+;")
    if(NOT directives)
      set_property(SOURCE ${file} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

foreach(folder IN ITEMS core engine autograd cpu/convolution cpu/fft cpu/resampling
    cuda cuda/families ops ops/linalg ops/nufft io nn)
  string(MAKE_C_IDENTIFIER ${folder} group)
  compile_together(argand ${group} src/${folder}/*.cpp)
endforeach()
compile_together(argand basic_ops
  src/ops/cast*.cpp src/ops/creation.cpp src/ops/elementwise.cpp src/ops/reduce.cpp
  src/ops/signature.cpp src/ops/views_*.cpp src/ops/write.cpp)
compile_together(argand products
  src/ops/linalg/contraction*.cpp src/ops/linalg/einsum.cpp src/ops/linalg/matmul*.cpp)
target_precompile_headers(argand PRIVATE
  <algorithm> <array> <atomic> <cmath> <complex> <functional> <memory> <mutex> <numeric> <optional>
  <span> <string> <variant> <vector>)

foreach(target IN LISTS targets)
  target_precompile_headers(argand_${target} PRIVATE <xsimd/xsimd.hpp>)
endforeach()

if(ARGAND_PYTHON)
  compile_together(_core bindings python/bindings/*.cpp)
  set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # Its names would overload those of the top level.
  set_property(SOURCE python/bindings/linalg.cpp TARGET_DIRECTORY _core PROPERTY UNITY_GROUP)
endif()
if(ARGAND_TESTS)
  compile_together(argand_tests tests tests/cpp/*.cpp)
endif()
