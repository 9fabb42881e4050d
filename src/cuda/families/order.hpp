#pragma once

#include "core/view.hpp"

namespace argand::cuda {

/// As `Sorter`, for the values and, unless `order` is null, their int64 positions at once.
void sort_rows(const View& x, bool descending, const View& sorted, const View* order);

/// Rows in ascending order, and where each of their values was. Equal ones keep their order.
struct Sorted {
  explicit Sorted(const View& rows);

  View values, order;
};

}  // namespace argand::cuda
