find_package(GTest REQUIRED)
find_package(Eigen3 QUIET NO_MODULE) # Only for the test of the optional header.

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(argand_tests ${test_sources})
target_link_libraries(argand_tests PRIVATE
  argand argand_internal GTest::gtest_main $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
target_compile_options(argand_tests PRIVATE -O0)
add_test(NAME argand_tests COMMAND argand_tests)
