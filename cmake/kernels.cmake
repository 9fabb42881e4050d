# Compiles src/cpu/kernels once per instruction set. See src/cpu/isa.hpp.

set(known_targets baseline avx2 avx512)
set(flags_avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)

if(ARGAND_TARGETS)
  set(targets ${ARGAND_TARGETS})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(targets ${known_targets})
else()
  set(targets baseline)
endif()

list(GET targets 0 stand_in)
foreach(target IN LISTS known_targets)
  string(TOUPPER ${target} upper)
  target_compile_definitions(argand_internal INTERFACE
    ARGAND_${upper}_NAMESPACE=$<IF:$<IN_LIST:${target},${targets}>,${target},${stand_in}>)
endforeach()
list(JOIN targets " " target_names)
set_property(SOURCE src/cpu/isa.cpp PROPERTY COMPILE_DEFINITIONS ARGAND_TARGETS="${target_names}")

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/cpu/kernels/*.cpp)
foreach(target IN LISTS targets)
  add_library(argand_${target} OBJECT ${kernel_sources})
  target_compile_definitions(argand_${target} PRIVATE ARGAND_TARGET=${target})
  target_compile_options(argand_${target} PRIVATE ${flags_${target}} -fno-strict-aliasing)
  target_link_libraries(argand_${target} PRIVATE argand_internal xsimd)
  target_sources(argand PRIVATE $<TARGET_OBJECTS:argand_${target}>)
endforeach()

if(TARGET argand_avx512) # GCC 12 warns of its own intrinsics, which leave an unused operand undefined.
  target_compile_options(argand_avx512 PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
endif()

# Interleaves a formula's independent chains. GCC on x86 does not schedule before it allocates registers.
set(formula_sources ${kernel_sources})
list(FILTER formula_sources INCLUDE REGEX "/elementwise_(float|complex)")
set_property(SOURCE ${formula_sources} PROPERTY COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
