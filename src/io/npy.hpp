#pragma once

#include <memory>
#include <string_view>

#include "io/stored.hpp"

namespace argand::io {

/// A sound file holds something else, such as text or records. An archive can skip it.
class NotATensor : public ValueError {
 public:
  using ValueError::ValueError;
};

class Pickled : public NotATensor {
 public:
  using NotATensor::NotATensor;
};

Contents open_npy(std::unique_ptr<Source> source);

/// The layout that NumPy would choose for a row-major array.
FileLayout plan_npy(std::string_view subject, const TensorInfo& tensor);

}  // namespace argand::io
