cmake_minimum_required(VERSION 3.25)
project(argand_examples LANGUAGES CXX)

find_package(argand REQUIRED)

foreach(example IN ITEMS find_tone train_network)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE argand::argand)
endforeach()
