# Fails if OBJECTS, built for the instruction set ISA, hold code that a CPU without it might run: a
# shared function outside the target's namespace, or a static initialiser. See src/cpu/isa.hpp.

string(LENGTH ${ISA} length)
set(namespace 6argand3cpu${length}${ISA}) # As mangled.

list(FILTER OBJECTS INCLUDE REGEX "\\.o$") # Not the precompiled header.
foreach(object IN LISTS OBJECTS)
  execute_process(COMMAND ${NM} --defined-only ${object}
    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " [TW] [^\n]+" leaked "${symbols}")
  list(FILTER leaked EXCLUDE REGEX "${namespace}|__clang_call_terminate")
  string(REGEX MATCHALL "_GLOBAL__sub_I_" initialisers "${symbols}")
  if(leaked OR initialisers)
    list(JOIN leaked "\n" leaked)
    message(SEND_ERROR "${object} defines, as c++filt will spell out:\n${leaked}\n ${initialisers}")
  endif()
endforeach()
