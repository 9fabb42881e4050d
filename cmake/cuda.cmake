# The GPU's kernels are compiled at run time, so the library carries their source. No toolkit is needed.

file(GLOB_RECURSE gpu_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
  src/math/*.hpp src/cuda/kernels/*.hpp)
list(TRANSFORM gpu_headers PREPEND src/ OUTPUT_VARIABLE gpu_header_files)
set(embedded ${PROJECT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src "-DHEADERS=${gpu_headers}"
    -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_LIST_DIR}/embed_headers.cmake
  DEPENDS ${gpu_header_files} cmake/embed_headers.cmake COMMENT "Embedding the GPU's headers" VERBATIM)
target_sources(argand PRIVATE ${embedded})
