# Instruments the library and its tests. The first finding ends the program.

target_compile_options(argand_internal INTERFACE
  -O1 -g1 -fno-omit-frame-pointer -fsanitize=${ARGAND_SANITIZER} -fno-sanitize-recover=all
  -D_GLIBCXX_ASSERTIONS
  # Calls in place of inline checks, and no marks at each scope's end, shorten the build.
  $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>
  -fno-sanitize-address-use-after-scope
  # Instrumentation makes GCC's flow analysis warn falsely.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_link_options(argand_internal INTERFACE -fsanitize=${ARGAND_SANITIZER})

# At its own -O3, it crashes GCC 12.
set_property(SOURCE src/io/json.cpp PROPERTY COMPILE_OPTIONS -O1)

# The sanitizer calls `dlopen` in the library's place, which loses the library's run path. A program's
# old-style one holds for every caller.
target_link_options(argand_internal INTERFACE LINKER:--disable-new-dtags,-rpath,${blas_folder})
