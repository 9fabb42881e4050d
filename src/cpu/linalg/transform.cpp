#include "cpu/linalg/transform.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/linalg/product_kernels.hpp"

// The innermost axes of the tensor fill one vector. If the matrix acts along one of them, the
// vector is shuffled, and each lane gets its own weights.

namespace argand::cpu {
namespace {

/// Steps are in elements. Along an axis that the matrix does not act on, its own are 0.
struct Axis {
  bool is_target;
  std::int64_t input_length, output_length;
  std::int64_t input_step, output_step;
  std::int64_t row_step, column_step;

  /// Leaves the first `length` positions to the axis returned, and steps over them from now on.
  Axis split_off(std::int64_t length) {
    Axis inner = *this;
    inner.input_length = inner.output_length = length;
    input_length = ceil_div(input_length, length);
    output_length = ceil_div(output_length, length);
    for (std::int64_t* step : {&input_step, &output_step, &row_step, &column_step}) *step *= length;
    return inner;
  }
};

/// From the input's fastest axis to its slowest, with the others' neighbours merged.
std::vector<Axis> sorted_axes(const View& matrix, const View& x, const View& y) {
  const int targets = matrix.shape.size() / 2;
  const Axes order = memory_order(x.strides);
  std::vector<Axis> axes;
  for (int i = order.size() - 1; i >= 0; --i) {
    const std::int64_t at = order[i];
    const std::int64_t target = at - (x.shape.size() - targets);
    Axis axis{target >= 0, x.shape[at], y.shape[at], x.strides[at], y.strides[at], 0, 0};
    if (axis.is_target) {
      axis.row_step = matrix.strides[target];
      axis.column_step = matrix.strides[targets + target];
    }
    if (Axis* last = axes.empty() ? nullptr : &axes.back();
        last != nullptr && !last->is_target && !axis.is_target &&
        axis.input_step == last->input_step * last->input_length &&
        axis.output_step == last->output_step * last->output_length) {
      last->output_length = last->input_length *= axis.input_length;
    } else if (axis.input_length > 1 || axis.output_length > 1) {
      axes.push_back(axis);
    }
  }
  return axes;
}

/// One value of the target indices: where it lies in the tensor and in the matrix.
struct Place {
  std::int64_t tensor = 0, matrix = 0;
};

std::vector<Place> places_along(const std::vector<Axis>& axes, bool of_input) {
  std::vector<Place> places(1);
  for (const Axis& axis : axes) {
    if (!axis.is_target) continue;
    const std::size_t known = places.size();
    for (std::int64_t i = 1; i < (of_input ? axis.input_length : axis.output_length); ++i) {
      for (std::size_t j = 0; j < known; ++j) {
        places.push_back({places[j].tensor + i * (of_input ? axis.input_step : axis.output_step),
                          places[j].matrix + i * (of_input ? axis.column_step : axis.row_step)});
      }
    }
  }
  return places;
}

/// The part of a lane's number that is an index along target axes.
Place place_of_lane(const std::vector<Axis>& within_vector, std::int64_t lane) {
  Place place;
  for (const Axis& axis : within_vector) {
    const std::int64_t i = axis.is_target ? lane / axis.input_step % axis.input_length : 0;
    place = {place.tensor + i * axis.input_step, place.matrix + i * axis.row_step};
  }
  return place;
}

}  // namespace

bool run_transform(engine::Factor matrix, engine::Factor x, const View& y) {
  const ProductKernels kernels = ARGAND_DISPATCH(find_product_kernels)(y.dtype);
  const std::int64_t size = itemsize(y.dtype);
  const std::int64_t part_size = itemsize(real_type(y.dtype));
  const std::int64_t parts = size / part_size;
  const std::int64_t lanes = kernels.vector_bytes / size;

  std::vector<Axis> axes = sorted_axes(matrix.view, x.view, y);
  std::vector<Axis> within_vector;
  std::int64_t overlap = 0;
  for (std::int64_t filled = 1; filled < lanes; filled *= within_vector.back().input_length) {
    if (axes.empty()) return false;
    Axis& axis = axes.front();
    const std::int64_t length = std::min(axis.input_length, lanes / filled);
    const bool may_overlap = !axis.is_target && length == lanes;
    if (axis.input_step != filled || axis.output_step != filled ||
        axis.input_length != axis.output_length || lanes % length != 0 ||
        (axis.input_length % length != 0 && !may_overlap)) {
      return false;
    }
    overlap = round_up(axis.input_length, length) - axis.input_length;
    within_vector.push_back(axis.split_off(length));
    if (axis.input_length == 1) axes.erase(axes.begin());
  }

  const std::vector<Place> rows = places_along(axes, false);
  const std::vector<Place> vectors = places_along(axes, true);
  const std::vector<Place> turns = places_along(within_vector, true);
  const auto inputs = static_cast<std::int64_t>(vectors.size() * turns.size());
  const auto outputs = static_cast<std::int64_t>(rows.size());
  const Buffer weights(outputs * inputs * parts * kernels.vector_bytes);
  const Buffer shuffles(inputs * kernels.vector_bytes);
  // The signs of the terms re re, re im, im im and im re in a product.
  const std::array negated{false, x.conjugate, matrix.conjugate == x.conjugate, matrix.conjugate};
  Dims input_offsets;
  Dims output_offsets;
  for (const Place& row : rows) output_offsets.push_back(row.tensor * size);
  for (std::int64_t k = 0; k < inputs; ++k) {
    const Place& vector = vectors[k / turns.size()];
    const Place& turn = turns[k % turns.size()];
    input_offsets.push_back(vector.tensor * size);
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      const Place own = place_of_lane(within_vector, lane);
      const std::int64_t words = size / 4;
      for (std::int64_t word = 0; word < words; ++word) {
        shuffles.as<std::uint32_t>()[(k * lanes + lane) * words + word] =
            (lane - own.tensor + turn.tensor) * words + word;
      }
      for (std::int64_t i = 0; i < outputs; ++i) {
        const std::byte* weight =
            matrix.view.data() + (rows[i].matrix + own.matrix + vector.matrix + turn.matrix) * size;
        std::byte* to = weights.data() + (i * inputs + k) * parts * kernels.vector_bytes;
        for (std::int64_t p = 0; p < parts * parts; ++p) {
          std::byte* part =
              to + p / parts * kernels.vector_bytes + lane * size + p % parts * part_size;
          std::memcpy(part, weight + p / parts * part_size, part_size);
          if (negated[p]) part[part_size - 1] ^= std::byte{0x80};
        }
      }
    }
  }

  std::vector<Transform::Axis> walk;
  std::int64_t positions = 1;
  for (const Axis& axis : axes) {
    if (axis.is_target) continue;
    walk.push_back({axis.input_length, axis.input_step * size, axis.output_step * size});
    positions *= axis.input_length;
  }
  if (walk.empty()) walk.push_back({1, 0, 0});
  const Transform task{.input = x.view.data(),
                       .output = y.data(),
                       .inputs = inputs,
                       .outputs = outputs,
                       .input_offsets = input_offsets.data(),
                       .output_offsets = output_offsets.data(),
                       .shuffles = turns.size() > 1 ? shuffles.data() : nullptr,
                       .weights = weights.data(),
                       .axes = walk.data(),
                       .rank = static_cast<int>(walk.size()),
                       .overlap = overlap * size};
  // Two vectors that overlap are written by one thread.
  const auto boundary = [&](std::int64_t position) {
    return position + (overlap != 0 && (position + 1) % walk[0].length == 0);
  };
  constexpr std::int64_t thread_work = 8192;
  parallel_for(positions, thread_work / (inputs * outputs),
               [&](std::int64_t begin, std::int64_t end) {
                 kernels.transform(task, boundary(begin), boundary(end));
               });
  return true;
}

}  // namespace argand::cpu
