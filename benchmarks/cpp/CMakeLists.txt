# The programs that `python -m sweep --cpp` and peak.py run.

add_executable(argand_sweep sweep.cpp)
target_compile_options(argand_sweep PRIVATE -Wall -Wextra)
target_link_libraries(argand_sweep PRIVATE argand)

add_executable(argand_peak peak.cpp)
target_compile_options(argand_peak PRIVATE -O3 -Wall -Wextra -march=native -ffp-contract=fast)
target_link_libraries(argand_peak PRIVATE Threads::Threads)
