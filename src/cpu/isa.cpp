#include "cpu/isa.hpp"

#include <array>
#include <cstdlib>
#include <string>

#include "argand/runtime.hpp"
#include "core/fail.hpp"

namespace argand {
namespace cpu {
namespace {

constexpr std::array<std::string_view, 3> isa_names{"baseline", "avx2", "avx512"};

bool cpu_runs(Isa isa) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  if (isa == Isa::avx2) return avx2;
  if (isa == Isa::avx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
  }
#endif
  return isa == Isa::baseline;
}

Isa choose_isa() {
  const std::vector<std::string_view> available = available_isas();
  if (available.empty())
    fail("argand", "this CPU runs none of the built kernels: ", ARGAND_TARGETS);
  const char* requested = std::getenv("ARGAND_ISA");
  const std::string_view name =
      requested != nullptr && *requested != '\0' ? requested : available.back();
  if (std::ranges::find(available, name) == available.end()) {
    std::string choices;
    for (const std::string_view choice : available) choices += text_of(" ", choice);
    fail("ARGAND_ISA", "\"", name, "\" is not available here; choose from", choices);
  }
  return static_cast<Isa>(std::ranges::find(isa_names, name) - isa_names.begin());
}

}  // namespace

Isa active_isa() {
  static const Isa isa = choose_isa();
  return isa;
}

}  // namespace cpu

std::string_view isa() { return cpu::isa_names[static_cast<std::size_t>(cpu::active_isa())]; }

std::vector<std::string_view> available_isas() {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < cpu::isa_names.size(); ++i) {
    const bool built =
        std::string_view(ARGAND_TARGETS).find(cpu::isa_names[i]) != std::string::npos;
    if (built && cpu::cpu_runs(static_cast<cpu::Isa>(i))) names.push_back(cpu::isa_names[i]);
  }
  return names;
}

}  // namespace argand
