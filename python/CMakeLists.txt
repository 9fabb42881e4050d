find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${binding_sources})
target_link_libraries(_core PRIVATE argand argand_internal)
# A RUNPATH would hide the interpreter's own RPATH. Under conda, the module would then load the
# system's older libstdc++, and PyTorch could not be imported after it.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)

# A development build completes the package in place. A wheel's leaves the sources untouched.
if(SKBUILD)
  set(root ${CMAKE_CURRENT_BINARY_DIR})
  file(WRITE ${root}/argand/__init__.py "")
  install(TARGETS _core DESTINATION argand)
  install(DIRECTORY ${root}/argand/_core DESTINATION argand)
else()
  set(root ${CMAKE_CURRENT_SOURCE_DIR})
endif()
set_target_properties(_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${root}/argand INSTALL_RPATH $ORIGIN/lib)

add_custom_command(OUTPUT ${root}/argand/_core/__init__.pyi
  COMMAND ${CMAKE_COMMAND} -E env --modify PYTHONPATH=path_list_prepend:${root}
    ${Python_EXECUTABLE} -P ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py
  DEPENDS _core write_stubs.py WORKING_DIRECTORY ${root} COMMENT "Writing type stubs")
add_custom_target(argand_python ALL DEPENDS ${root}/argand/_core/__init__.pyi)
