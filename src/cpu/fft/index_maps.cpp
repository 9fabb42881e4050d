#include "cpu/fft/index_maps.hpp"

#include <algorithm>
#include <numeric>

namespace argand::cpu::fft {

Offsets leg_offsets(std::int64_t n, std::int64_t done, int radix) {
  Offsets legs{std::vector<std::int64_t>(radix), std::vector<std::int64_t>(radix)};
  for (int prime = 2, left = radix; left > 1; ++prime) {
    if (left % prime != 0) continue;
    std::int64_t axis = 1;
    while (n % (axis * prime) == 0) axis *= prime;
    const auto part = static_cast<int>(std::gcd(axis, radix));
    const std::int64_t part_done = std::gcd(axis, done);
    std::int64_t unit = 0;  // 1 on this axis, and 0 on the others.
    while (unit % axis != 1) unit += n / axis;
    for (int j = 0; j < radix; ++j) {
      int digit = 0;
      while ((digit * (radix / part) - j) % part != 0) ++digit;
      legs.inputs[j] = (legs.inputs[j] + digit * (n / part / part_done)) % n;
      legs.outputs[j] = (legs.outputs[j] + j % part * part_done * unit) % n;
    }
    left /= part;
  }
  return legs;
}

Slots in_memory_order(const Slots& legs, std::int64_t radix) {
  const std::int64_t butterflies = std::ssize(legs) / radix;
  Slots rows(legs.size() + butterflies);
  for (Slot i = 0; i < butterflies; ++i) {
    Slot* row = &rows[legs[i * radix] % butterflies * (radix + 1)];
    row[0] = i;
    std::copy_n(&legs[i * radix], radix, row + 1);
  }
  return rows;
}

std::vector<std::int64_t> generator_powers(std::int64_t prime) {
  for (std::int64_t candidate = 2;; ++candidate) {
    std::vector<std::int64_t> powers{1};
    for (std::int64_t next = candidate; next != 1; next = next * candidate % prime) {
      powers.push_back(next);
    }
    if (std::ssize(powers) == prime - 1) return powers;
  }
}

}  // namespace argand::cpu::fft
