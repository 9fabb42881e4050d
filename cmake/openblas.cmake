# OpenBLAS starts its threads as it loads, so the library opens it on first use and does not link it.
# src/cpu/linalg is told its file name and the prefix of its symbols, and the run path finds it.

if(NOT ARGAND_BUNDLE_OPENBLAS)
  find_library(OPENBLAS_LIBRARY NAMES libopenblas.so.0 openblas NAMES_PER_DIR)
endif()
if(NOT OPENBLAS_LIBRARY)
  find_python_package(folder scipy_openblas32)
  find_library(OPENBLAS_LIBRARY scipy_openblas PATHS "${folder}/lib" NO_DEFAULT_PATH)
endif()
if(NOT OPENBLAS_LIBRARY)
  message(FATAL_ERROR "OpenBLAS was not found. Install it, or set OPENBLAS_LIBRARY to its shared "
    "library. See docs/building.md.")
endif()

cmake_path(GET OPENBLAS_LIBRARY FILENAME blas_name)
cmake_path(GET OPENBLAS_LIBRARY PARENT_PATH blas_folder)
set_property(TARGET argand PROPERTY BUILD_RPATH ${blas_folder})

if(blas_name MATCHES "scipy_openblas")
  # Its makers warn against depending on the Python package at run time, so it is copied.
  set(blas_prefix scipy_)
  set_property(TARGET argand PROPERTY INSTALL_RPATH $ORIGIN/argand-openblas)
  file(GLOB blas_licenses ${blas_folder}/../../scipy_openblas32-*.dist-info/licenses/*)
  install(DIRECTORY ${blas_folder}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/argand-openblas
    USE_SOURCE_PERMISSIONS PATTERN cmake EXCLUDE PATTERN pkgconfig EXCLUDE)
  install(FILES ${blas_licenses} DESTINATION ${CMAKE_INSTALL_LIBDIR}/argand-openblas)
else()
  set(blas_prefix "")
  set_property(TARGET argand PROPERTY INSTALL_RPATH ${blas_folder})
endif()

set(blas_sources ${sources})
list(FILTER blas_sources INCLUDE REGEX "/src/cpu/linalg/")
set_property(SOURCE ${blas_sources} APPEND PROPERTY COMPILE_DEFINITIONS
  ARGAND_BLAS_LIBRARY="${blas_name}" ARGAND_BLAS_PREFIX="${blas_prefix}")
