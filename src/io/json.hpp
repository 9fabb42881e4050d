#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/function_ref.hpp"

namespace argand::io {

inline constexpr int max_json_depth = 128;

/// A value, or the start of an object or array whose members follow at the next depth.
struct JsonValue {
  /// `size` is an integer from 0 to 2^63 - 1; `other` is any other number, or a boolean.
  enum class Kind : std::uint8_t { object, array, string, size, null, other };

  Kind kind;
  int depth;
  std::string_view key;  ///< Meaningful for a member of an object.
  std::string_view text;
  std::int64_t size;
};

/// Visits each value in order, building no tree. Throws, naming `subject`, for invalid JSON.
void walk_json(std::string_view subject, std::string_view json,
               FunctionRef<void(const JsonValue&)> visit);

/// `text` as a JSON string, escaped as little as possible. Throws for invalid UTF-8.
std::string json_string(std::string_view subject, std::string_view text);

/// Text from a file, for an error: quoted, shortened, and with no control characters.
std::string cited(std::string_view text);

}  // namespace argand::io
