# What `cmake --install` lays down: the library and, outside a wheel, what find_package(argand) needs.

install(TARGETS argand EXPORT argand)
if(SKBUILD)
  return()
endif()

set_target_properties(argand PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(argandConfigVersion.cmake COMPATIBILITY SameMajorVersion)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/argand)
install(EXPORT argand NAMESPACE argand:: FILE argandConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/argandConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY include/argand TYPE INCLUDE)
install(FILES LICENSE THIRD_PARTY_NOTICES.md TYPE DOC)
