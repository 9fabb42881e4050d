cmake_minimum_required(VERSION 3.25)
project(find_tone LANGUAGES CXX)

find_package(argand REQUIRED)

add_executable(find_tone find_tone.cpp)
target_link_libraries(find_tone PRIVATE argand::argand)
