#include <array>
#include <span>

#include "argand/creation.hpp"
#include "argand/error.hpp"
#include "argand/io_arrays.hpp"
#include "temporary_folder.hpp"

#if __has_include(<Eigen/Core>)
#include <unsupported/Eigen/CXX11/Tensor>

#include "argand/io_eigen.hpp"
#endif

namespace argand {
namespace {

using Files = InTemporaryFolder;

TEST_F(Files, TensorsSlicesAndMetadata) {
  const auto path = folder / "x.safetensors";
  Writer writer(path, {{"w", DType::int32, {2, 3}}}, {.metadata = Metadata{{"k", "v"}}});
  writer.write("w", asarray({1, 2, 3}));
  writer.write("w", asarray({4, 5, 6}));
  writer.commit();
  EXPECT_THROW(writer.commit(), ValueError);

  const Reader reader(path);
  EXPECT_EQ(reader.metadata().at("k"), "v");
  EXPECT_EQ(reader.tensors().at(0).shape, (Shape{2, 3}));
  const Tensor column =
      reader.read_slice("w", {Slice{.step = -1}, -1, NewAxis{}}, {.dtype = DType::float64});
  ASSERT_EQ(column.shape(), (Shape{2, 1}));
  EXPECT_EQ(column.data<double>()[0], 6);
  EXPECT_EQ(column.data<double>()[1], 3);
  EXPECT_EQ(load_bytes(save_bytes(load_all(path))).at("w").data<int>()[4], 5);
  EXPECT_EQ(load(path).data<int>()[5], 6);
  EXPECT_THROW(reader.read("other"), ValueError);
  EXPECT_THROW(save(path, TensorMap{{"\xff", column}}), ValueError);
  EXPECT_THROW(Writer(path, {{"w", DType::int8, {}}, {"w", DType::int8, {}}}), ValueError);
}

TEST_F(Files, VectorsAndSpans) {
  const auto path = folder / "x.safetensors";
  const std::vector<complex128> z{{1, 2}, {3, -4}, {5, 6}, {7, 8}};
  const std::array<float, 3> weights{1, 2, 3};
  const std::vector<bool> mask{true, false, true};
  save_arrays(path, {{"z", {z, Shape{2, 2}}}, {"w", std::span(weights)}, {"mask", mask}});

  const Array<complex128> loaded = load_array<complex128>(path, "z");
  EXPECT_EQ(loaded.values, z);
  EXPECT_EQ(loaded.shape, (Shape{2, 2}));
  EXPECT_EQ(load_array<float>(path, "w").values, (std::vector<float>{1, 2, 3}));
  EXPECT_EQ(load_array<bool>(path, "mask").values, mask);
  EXPECT_THROW(load_array<float>(path), ValueError);
  EXPECT_THROW(load_arrays<float>(path), TypeError);
  EXPECT_THROW(ArrayView(z, Shape{3}), ValueError);

  save_arrays(path, {{"a", loaded}, {"none", std::vector<complex128>()}});
  const auto all = load_arrays<complex128>(path);
  EXPECT_EQ(all.at("a").values, z);
  EXPECT_EQ(all.at("none").shape, Shape{0});
}

TEST_F(Files, TheWrongTypeNamesBothDtypes) {
  save_array(folder / "x.npy", std::vector<float>{1});
  try {
    load_array<double>(folder / "x.npy");
    FAIL();
  } catch (const TypeError& error) {
    EXPECT_EQ(error.what(),
              (folder / "x.npy").native() + R"(: expected float64, but tensor "data" is float32)");
  }
}

#if __has_include(<Eigen/Core>)

TEST_F(Files, EigenMatricesInEitherOrder) {
  using RowMajor = Eigen::Matrix<complex64, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::vector<complex64> values{{1, 1}, 2, 3, 4, 5, 6};
  const RowMajor rows = Eigen::Map<const RowMajor>(values.data(), 2, 3);
  const Eigen::MatrixXcf columns = rows;
  for (const char* name : {"x.npy", "x.cfl"}) {
    for (const ArrayView& view : {ArrayView(rows), ArrayView(columns)}) {
      save_array(folder / name, view);
      EXPECT_EQ(load_array<complex64>(folder / name).values, values);
      EXPECT_TRUE(load_eigen<RowMajor>(folder / name) == rows);
      EXPECT_TRUE(load_eigen<Eigen::MatrixXcf>(folder / name) == columns);
    }
  }
  const auto path = folder / "x.safetensors";
  save_arrays(path, {{"row", columns.row(1)}, {"block", columns.rightCols(2).transpose()}});
  EXPECT_EQ(load_array<complex64>(path, "block").values, (std::vector<complex64>{2, 5, 3, 6}));
  EXPECT_TRUE(load_eigen<Eigen::Vector3cf>(path, "row") == Eigen::Vector3cf(4, 5, 6));
  EXPECT_THROW(load_eigen<Eigen::Vector3cf>(path, "block"), ValueError);
  EXPECT_THROW(load_eigen<Eigen::MatrixXf>(path, "block"), TypeError);
}

TEST_F(Files, EigenTensorsInEitherOrder) {
  const auto path = folder / "x.npy";
  const std::vector<int> values{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  save_array(path, {values, Shape{2, 3, 2}});
  const auto columns = load_eigen<Eigen::Tensor<int, 3>>(path);
  const auto rows = load_eigen<Eigen::Tensor<int, 3, Eigen::RowMajor>>(path);
  EXPECT_EQ(columns(1, 2, 0), 10);
  EXPECT_EQ(rows(1, 2, 0), 10);
  for (const ArrayView& view : {ArrayView(rows), ArrayView(columns)}) {
    save_array(path, view);
    EXPECT_EQ(load_array<int>(path).values, values);
  }
  EXPECT_THROW((load_eigen<Eigen::Tensor<int, 2>>(path)), ValueError);
}

#else

TEST_F(Files, Eigen) { GTEST_SKIP() << "Eigen is not installed"; }

#endif

}  // namespace
}  // namespace argand
