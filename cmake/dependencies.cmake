find_package(Threads REQUIRED)

find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)
add_library(xsimd INTERFACE IMPORTED)
target_include_directories(xsimd INTERFACE ${XSIMD_INCLUDE_DIR})

find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${JSON_INCLUDE_DIR})
