#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "argand/float_format.hpp"
#include "argand/scalar.hpp"
#include "core/bit_packing.hpp"
#include "cpu/tile_kernel.hpp"

namespace argand::cpu {
namespace {

/// Values at and beside the bounds and the ties of every dtype.
std::vector<Scalar> awkward_values() {
  std::vector<Scalar> values{0.0, -0.0, INFINITY, -INFINITY, NAN, 1e300, 1e-300, 1e-40};
  for (const int shift : {0, 2, 7, 8, 15, 16, 24, 31, 32, 53, 62, 63}) {
    for (const std::uint64_t offset : {-1, 0, 1}) {
      const std::uint64_t power = std::uint64_t{1} << shift;
      for (const std::uint64_t value : {power + offset, power + power / 256 + offset}) {
        const auto real = static_cast<double>(value);
        values.insert(values.end(), {value, static_cast<std::int64_t>(0 - value), 2 * real,
                                     -real - 0.5, real / 1024});
      }
    }
  }
  return values;
}

void expect_as_scalars(DType from, DType to, const std::vector<Scalar>& values) {
  const auto holds_nan = [](DType dtype) {
    return !is_inexact(dtype) || float_format(dtype).has_nan;
  };
  std::vector<std::byte> in((values.size() + max_block) * 8);
  std::vector<std::byte> middle = in;
  std::vector<std::byte> out = in;
  std::int64_t count = 0;
  for (const Scalar& value : values) {
    std::byte* element = &in[count * itemsize(from)];
    if (value != value && !holds_nan(from)) continue;
    value.store(from, element);
    const Scalar stored = Scalar::load(from, element);
    if (stored == stored || holds_nan(to)) ++count;
  }

  const CastRoute route = ARGAND_DISPATCH(find_cast_route)(from, to, false);
  route.first(in.data(), route.second != nullptr ? middle.data() : out.data(), count);
  if (route.second != nullptr) route.second(middle.data(), out.data(), count);

  for (std::int64_t i = 0; i < count; ++i) {
    const Scalar value = Scalar::load(from, &in[i * itemsize(from)]);
    value.store(to, middle.data());
    ASSERT_EQ(to_string(Scalar::load(to, &out[i * itemsize(to)])),
              to_string(Scalar::load(to, middle.data())))
        << name(from) << " " << to_string(value) << " to " << name(to);
  }
}

TEST(CastKernels, AgreeWithScalarsForEveryPair) {
  const std::vector<Scalar> values = awkward_values();
  for (const DTypeInfo& from : dtype_table) {
    for (const DTypeInfo& to : dtype_table) {
      if (from.dtype == to.dtype || is_complex(from.dtype) || is_complex(to.dtype)) continue;
      expect_as_scalars(from.dtype, to.dtype, values);
    }
  }
}

TEST(BitPacking, PutsCodeZeroInTheLowestBits) {
  for (const int bits : {4, 6}) {
    for (int count = 0; count < 100; ++count) {
      std::vector<std::byte> codes(count);
      std::vector<std::byte> expected(packed_bytes(count, bits));
      for (int i = 0; i < count; ++i) codes[i] = static_cast<std::byte>(i * 89 + count);
      for (int bit = 0; bit < count * bits; ++bit) {
        expected[bit / 8] |= (codes[bit / bits] >> bit % bits & std::byte{1}) << bit % 8;
      }
      std::vector<std::byte> packed(expected.size());
      pack_bits(codes.data(), packed.data(), count, bits);
      ASSERT_EQ(packed, expected);

      std::vector<std::byte> unpacked(count);
      unpack_bits(packed.data(), unpacked.data(), count, bits);
      for (std::byte& code : codes) code &= static_cast<std::byte>((1 << bits) - 1);
      ASSERT_EQ(unpacked, codes);
    }
  }
}

}  // namespace
}  // namespace argand::cpu
