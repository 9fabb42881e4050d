#pragma once

#include "cuda/kernels/item.hpp"

namespace argand::gpu::items {

/// Each of `parts` items counts every `parts`th flag.
struct CountTrue {
  static constexpr Name name{"mask", "CountTrue"};

  ARGAND_INLINE void at(Index part) const {
    Word count = 0;
    for (Index i = part; i < size; i += parts) count += flags[i] != 0 ? 1 : 0;
    if (count != 0) atomicAdd(total, count);
  }

  const char* flags;
  Index size, parts;
  Word* total;
};

inline constexpr Index mask_stretch = 32;

/// An item counts a stretch of flags.
struct CountStretches {
  static constexpr Name name{"mask", "CountStretches"};

  ARGAND_INLINE void at(Index stretch) const {
    const Index end = least((stretch + 1) * mask_stretch, size);
    Index count = 0;
    for (Index i = stretch * mask_stretch; i < end; ++i) count += flags[i] != 0 ? 1 : 0;
    counts[stretch] = count;
  }

  const char* flags;
  Index size;
  Index* counts;
};

/// Item t finds the coordinates of true flag number t. They are in range even if another thread has
/// changed the mask since it was counted.
struct FindTrue {
  static constexpr Name name{"mask", "FindTrue"};

  ARGAND_INLINE void at(Index turn) const {
    const Index stretch =
        partition_point((size - 1) / mask_stretch, [&](Index k) { return totals[k] <= turn; });
    const Index last = least((stretch + 1) * mask_stretch, size) - 1;
    Index earlier = stretch > 0 ? turn - totals[stretch - 1] : turn;
    Index position = stretch * mask_stretch;
    while (position < last && (flags[position] == 0 || earlier-- > 0)) ++position;
    for (int axis = rank - 1; axis >= 0; --axis) {
      out[axis * count + turn] = position % shape[axis];
      position /= shape[axis];
    }
  }

  const char* flags;
  Index size;
  const Index* totals;  ///< The true flags up to the end of each stretch.
  Index* out;
  Index count;
  int rank;
  Index shape[64]{};
};

/// Copies between slices of a table and their packed copy. An item is `unit` bytes.
struct MoveSlices {
  static constexpr Name name{"mask", "MoveSlices"};

  ARGAND_INLINE void at(Index i) const {
    char* dense = packed + i * unit;
    char* spread = table + positions[i * unit / slice_bytes] * slice_bytes + i * unit % slice_bytes;
    copy_item(unpacks ? spread : dense, unpacks ? dense : spread, unit);
  }

  char* table;
  char* packed;
  const Index* positions;
  Index slice_bytes;
  int unit;
  bool unpacks;
};

struct FillTrue {
  static constexpr Name name{"mask", "FillTrue"};

  ARGAND_INLINE void at(Index i) const {
    if (flags[i] != 0) copy_item(table + i * bytes, element, bytes);
  }

  const char* flags;
  char* table;
  int bytes;
  alignas(16) char element[16]{};
};

}  // namespace argand::gpu::items
