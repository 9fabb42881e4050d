#pragma once

#include <cstdint>
#include <vector>

#include "cpu/tile_kernel.hpp"
#include "cpu/tiling.hpp"
#include "engine/program.hpp"

namespace argand::cpu {

/// Where a value lives while a box is worked on.
enum class Home : std::uint8_t {
  none,     ///< A store or a reduction, which makes no value.
  uniform,  ///< It is the same all over the box: one block in scratch.
  memory,   ///< In a tensor, where its box is contiguous.
  buffer,   ///< The whole box in scratch, having been gathered or to be scattered or reduced.
  tile,     ///< One tile at a time, in scratch that later values reuse.
};

struct Slot {
  Home home = Home::none;
  bool interleaved = false;
  int port = -1;  ///< The port that it is loaded from or is computed straight into.
  engine::Value last_use = 0;
  std::int64_t size = 0;  ///< Of one element.
  /// Where its scratch starts. A value in memory has one block there, for a box's last elements.
  std::int64_t scratch = 0;
};

/// An instruction that computes, with its kernel.
struct Call {
  engine::Value result;
  TileKernel kernel;  ///< Null for a cast.
  CastRoute cast;
  std::uint8_t uniform;
  std::uint8_t interleaved;
};

/// A program made ready for a tiling: each value has a home and each instruction a kernel. A box is
/// computed in tiles small enough for all temporaries to stay in L1.
struct TileCode {
  void compile(const engine::Program& program, const Tiling& tiling);

  std::vector<Slot> slots;
  std::vector<Call> box_calls;  ///< Of uniform values, made once per box.
  std::vector<Call> tile_calls;
  std::int64_t tile = 0;          ///< In elements.
  std::int64_t cast_scratch = 0;  ///< Where the two kernels of a cast meet.
  std::int64_t scratch_bytes = 0;
  /// The time per element, in units of a cheap op on one byte.
  std::int64_t cost = 0;

 private:
  void choose_homes(const engine::Program& program, const Tiling& tiling);
  void protect_overwritten_inputs(const engine::Program& program);
  void assign_scratch(const engine::Program& program, std::int64_t box_size);
  void add_call(const engine::Program& program, engine::Value value);

  std::vector<std::int64_t> free_tiles_;
};

}  // namespace argand::cpu
