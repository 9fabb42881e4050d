cmake_minimum_required(VERSION 3.25)
project(toy_backend LANGUAGES CXX)

find_package(argand REQUIRED)
add_executable(toy_backend toy_backend.cpp)
target_link_libraries(toy_backend PRIVATE argand::argand)
