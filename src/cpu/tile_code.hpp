#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/tile_kernel.hpp"
#include "cpu/tiling.hpp"
#include "engine/program.hpp"

namespace argand::cpu {

/// Where a value lives while a box is worked on.
enum class Home : std::uint8_t {
  none,     ///< A store or a reduction, which makes no value.
  uniform,  ///< It is the same all along a run: one block in scratch for each.
  memory,   ///< In a tensor, where each run is contiguous.
  buffer,   ///< The whole box in scratch, having been gathered or to be scattered or reduced.
  tile,     ///< One tile at a time, in scratch that later values reuse.
};

struct Slot {
  Home home = Home::none;
  bool interleaved = false;
  bool by_row = false;  ///< Whether it is uniform, but differs from one row of a box to the next.
  int port = -1;        ///< The port that it is loaded from or is computed straight into.
  engine::Value last_use = 0;
  std::int64_t size = 0;  ///< Of one element.
  /// Where its scratch starts. A value in memory has one block there, for a box's last elements.
  std::int64_t scratch = 0;
};

/// An instruction that computes, with its kernel.
struct Call {
  engine::Value result;
  std::array<engine::Value, engine::max_arity> args;
  TileKernel kernel;  ///< Null for a cast.
  CastRoute cast;
  int parts;  ///< Scalars per element, for a cast.
  std::uint8_t uniform;
  std::uint8_t interleaved;
  bool takes_rows = false;  ///< Whether the kernel heeds `TileCall::rows`.
};

/// A program made ready for a tiling: each value has a home and each instruction a kernel. A box is
/// one run, or each of its rows is. It is computed in tiles, which are a part of a run or a few
/// runs, small enough for all temporaries to stay in L1.
struct TileCode {
  void compile(const engine::Program& program, const Tiling& tiling);

  std::vector<Slot> slots;
  std::optional<int> row_axis;      ///< Set if each row is a run.
  std::vector<Call> uniform_calls;  ///< Those that make uniform values.
  std::vector<Call> tile_calls;
  std::vector<engine::Value> in_memory;
  std::vector<engine::Value> gathered;
  std::vector<engine::Value> uniform_loads;
  std::vector<engine::Value> scatters;  ///< The stores whose value is not computed in place.
  /// Whether computing an element twice would read its own result.
  bool in_place = false;
  /// Whether no array but the interleaved ones needs its elements in order. See `TileCall`.
  bool any_order = false;
  std::int64_t block = 0;         ///< The largest of its kernels' blocks: a power of two.
  std::int64_t tile = 0;          ///< In elements.
  std::int64_t cast_scratch = 0;  ///< Where the two kernels of a cast meet.
  std::int64_t scratch_bytes = 0;
  /// The time per element, in units of a cheap op on one byte.
  std::int64_t cost = 0;

 private:
  bool choose_homes(const engine::Program& program, const Tiling& tiling);
  bool allows_any_order(const engine::Program& program) const;
  void interleave_terms(const engine::Program& program);
  void list_work(const engine::Program& program);
  void protect_overwritten_inputs(const engine::Program& program);
  void assign_scratch(const engine::Program& program, std::int64_t box_size, std::int64_t rows);
  void add_call(const engine::Program& program, engine::Value value);

  std::vector<std::int64_t> free_tiles_;
};

/// The least work worth a thread, in the units of `TileCode::cost`.
inline constexpr std::int64_t thread_work = 192 << 10;

/// The time that an op takes on an element, beside the cheapest op's.
std::int64_t relative_cost(engine::Op op);

/// The kernel for operands of these dtypes, which are its first and its last.
TileKernel kernel_for(engine::Op op, DType first, DType last);

}  // namespace argand::cpu
