#pragma once

#include <cstdint>

#include "argand/dtype.hpp"
#include "argand/shape.hpp"

namespace argand::cuda {

/// A batch of transforms with no gaps. A real form halves the last length on its complex side.
struct FftBatch {
  bool operator==(const FftBatch&) const = default;

  Shape lengths;  ///< One to three.
  std::int64_t count;
  /// Whether the batch is the fastest axis, and not the slowest. Only for the complex form.
  bool interleaved;
  DType from, to;
};

/// Queues the unscaled transforms, by a cached plan. A real form has only its usual direction and
/// is out of place. The one to real destroys its input, which must be exactly Hermitian. Both
/// arrays are aligned to a complex element.
void run_fft(const FftBatch& batch, void* from, void* to, bool inverse);

}  // namespace argand::cuda
