# Most of a file's compile time goes on the headers that all of them share, so those are parsed once.

target_precompile_headers(argand PRIVATE
  <algorithm> <array> <cmath> <complex> <functional> <memory> <mutex> <optional> <ranges> <span>
  <sstream> <string> <variant> <vector>)

# The file formats also share <filesystem> and the containers, and gain more as one unit.
set(io_sources ${sources})
list(FILTER io_sources INCLUDE REGEX "/src/io/")
list(FILTER io_sources EXCLUDE REGEX "/json.cpp$")
set_property(SOURCE ${io_sources} PROPERTY UNITY_GROUP io)
set_target_properties(argand PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

if(ARGAND_PYTHON)
  target_precompile_headers(_core PRIVATE ${PROJECT_SOURCE_DIR}/python/bindings/bindings.hpp)
endif()
