find_package(GTest REQUIRED)
find_package(Eigen3 QUIET NO_MODULE)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
if(NOT Eigen3_FOUND)
  message(STATUS "Eigen was not found, so its tests are left out")
  list(FILTER test_sources EXCLUDE REGEX "/eigen[^/]*$")
endif()

add_executable(argand_tests ${test_sources})
target_link_libraries(argand_tests PRIVATE argand argand_internal GTest::gtest_main)
target_compile_options(argand_tests PRIVATE -O0)
add_test(NAME argand_tests COMMAND argand_tests)

list(FILTER test_sources INCLUDE REGEX "/eigen[^/]*$")
set_property(SOURCE ${test_sources} PROPERTY COMPILE_OPTIONS -isystem${EIGEN3_INCLUDE_DIR})
