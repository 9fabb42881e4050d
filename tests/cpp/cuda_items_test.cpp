#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "argand/error.hpp"
#include "cuda/compiler.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/headers.hpp"

namespace argand::cuda {
namespace {

using TypeLists = std::vector<std::vector<DType>>;

/// The types with which each item kernel is compiled, if it has any: one for each branch of its
/// code.
const std::map<std::string, TypeLists>& item_types() {
  using enum DType;
  const TypeLists numbers{{complex64}, {float64}};
  const TypeLists complex{{complex64}};
  const TypeLists real{{float32}};
  const TypeLists codecs{{float64, float6_e2m3fn, float8_e8m0fnu},
                         {float16, float4_e2m1fn, float8_e4m3fn}};
  static const std::map<std::string, TypeLists> table{
      {"Rearrange", numbers},
      {"KeepHermitian", complex},
      {"DirectProduct", {{complex64}, {uint64}}},
      {"Scatter", {{}, {bool_}, {complex128}}},
      {"SortPass", real},
      {"SearchSorted", real},
      {"ExtremeRound", real},
      {"SumGroups", {{float32}, {float64}}},
      {"FinishSums", {{float32}, {float64}}},
      {"RunningProduct", {{complex64}, {uint64}}},
      {"DrawReals", {{float32}, {float64}}},
      {"DrawIntegers", {{uint64}}},
      {"FindLargestFinite", {{bfloat16}}},
      {"ChooseScales", codecs},
      {"EncodeBlocks", codecs},
      {"DecodeBlocks", {{bfloat16, float8_e4m3fn, float32}}},
      {"MarkNotFinite", complex},
      {"CleanMatrices", complex},
      {"FinishResult", complex},
      {"FindExponents", complex},
      {"ShiftExponents", complex},
      {"PermuteRows", complex},
      {"CheckPivots", complex},
      {"MultiplyPivots", complex},
      {"UnpackPairs", real},
      {"CutPatches", complex},
      {"SumPatches", complex},
      {"SumSlices", complex},
      {"SumWindows", real},
      {"LargestInBox", {{float32}, {complex128}}},
      {"FindGridTaps", real},
      {"SampleGrid", complex},
      {"SpreadGrid", complex},
      {"FindFirstCells", real},
      {"WeighPoints", {{float64, float32}}},
      {"InterpolatePoints", real},
      {"SpreadPoints", {{float64}}},
  };
  return table;
}

class ItemKernels : public testing::TestWithParam<int> {};

TEST_P(ItemKernels, AllCompile) {
  try {
    require_compiler();
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  // A new kernel is found here, and fails to compile if it needs types that the table lacks.
  std::string source;
  std::vector<std::string> kernels;
  constexpr std::string_view mark = "Name name{\"";
  for (const Header& header : embedded_headers()) {
    const std::string_view text = header.text;
    for (auto at = text.find(mark); at != text.npos; at = text.find(mark, at)) {
      const auto word_from = [&](std::size_t start) {
        at = text.find('"', start) + 1;
        return std::string(text.substr(start, at - 1 - start));
      };
      const std::string file = word_from(at + mark.size());
      const std::string type = word_from(text.find('"', at) + 1);
      EXPECT_EQ(header.path, "cuda/kernels/" + file + ".hpp");
      const items::Name name{file.c_str(), type.c_str()};
      source += item_source(name);
      for (const auto& types : item_types().contains(type) ? item_types().at(type) : TypeLists(1))
        kernels.push_back(item_kernel_name(name, types));
    }
  }
  EXPECT_GT(kernels.size(), item_types().size());
  EXPECT_EQ(compile(source, kernels, GetParam()).symbols.size(), kernels.size());
}

INSTANTIATE_TEST_SUITE_P(Architectures, ItemKernels, testing::Values(80, 90));

TEST(ItemGrid, FitsTheGpuAtAnyCount) {
  EXPECT_EQ(item_grid(257).blocks[0], 2);
  for (const Index count : {Index{1} << 31, (Index{1} << 40) + 1, Index{INT64_MAX}}) {
    EXPECT_GT(item_grid(count).blocks[0], 0);
    EXPECT_LE(item_grid(count).blocks[0], INT32_MAX);
  }
}

TEST(ItemLoop, MergesAxesAndWalksPastTwoToThe32) {
  constexpr Index long_axis = (Index{1} << 32) + 3;
  Loop loop;
  loop.add({5, {-7 * long_axis, 1, 0}});
  loop.add({1, {9, 9, 9}});
  loop.add({long_axis, {2, 10, 0}});
  loop.add({2, {1, 5, 0}});
  EXPECT_EQ(loop.axes.size(), 2U);
  EXPECT_EQ(loop.size(), 10 * long_axis);
  const auto last = loop.walk<2>().offsets(loop.size() - 1);
  EXPECT_EQ(last.of[0], -28 * long_axis + 2 * long_axis - 1);
  EXPECT_EQ(last.of[1], 4 + 10 * long_axis - 5);

  const items::Place place(6 * long_axis + 4, long_axis, 3);
  EXPECT_EQ((Dims{place.outer, place.middle, place.inner}), (Dims{2, 1, 1}));
  EXPECT_EQ(items::partition_point(INT64_MAX, [](Index i) { return i < long_axis; }), long_axis);
}

}  // namespace
}  // namespace argand::cuda
