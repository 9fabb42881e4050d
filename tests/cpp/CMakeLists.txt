find_package(GTest REQUIRED)
find_package(Eigen3 QUIET NO_MODULE) # Only for the test of the optional header.

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(argand_tests ${test_sources})
target_link_libraries(argand_tests PRIVATE
  argand argand_internal GTest::gtest_main $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
target_compile_options(argand_tests PRIVATE -O0)
add_test(NAME argand_tests COMMAND argand_tests)

foreach(isa IN ITEMS avx2 avx512)
  if(TARGET argand_${isa})
    add_test(NAME ${isa}_symbols COMMAND ${CMAKE_COMMAND} -DISA=${isa} -DNM=${CMAKE_NM}
      "-DOBJECTS=$<TARGET_OBJECTS:argand_${isa}>" -P ${CMAKE_CURRENT_SOURCE_DIR}/check_kernel_symbols.cmake)
  endif()
endforeach()

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_test(NAME example COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${PROJECT_SOURCE_DIR}/examples/cpp ${CMAKE_CURRENT_BINARY_DIR}/example
  --build-generator ${CMAKE_GENERATOR}
  --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
  --test-command find_tone)
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(example PROPERTIES FIXTURES_REQUIRED installed
  PASS_REGULAR_EXPRESSION "amplitude 2, phase 0.5\n")
add_test(NAME network_example COMMAND ${CMAKE_CURRENT_BINARY_DIR}/example/train_network 1000)
set_property(TEST example PROPERTY FIXTURES_SETUP examples)
set_property(TEST network_example PROPERTY FIXTURES_REQUIRED examples)

add_test(NAME outside_backend COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${PROJECT_SOURCE_DIR}/tests/backend ${CMAKE_CURRENT_BINARY_DIR}/backend
  --build-generator ${CMAKE_GENERATOR}
  --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
  --test-command toy_backend)
set_tests_properties(outside_backend PROPERTIES FIXTURES_REQUIRED installed PASS_REGULAR_EXPRESSION
  "17 Tensor..2.0?, 4.0?, 6.0?., dtype=float64, device='toy'. sort: it is not implemented on device")
