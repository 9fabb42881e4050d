#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "argand/dtype.hpp"
#include "argand/error.hpp"
#include "argand/shape.hpp"

namespace argand {

/// The parts written one after another: text, numbers, dtypes, and anything with a `to_string`.
template <class... Parts>
std::string text_of(const Parts&... parts);

/// The shortest text that reads back as `value`.
std::string shortest_text(double value);

template <class Part>
void append_text(std::string& text, const Part& part) {
  if constexpr (std::convertible_to<Part, std::string_view> || std::same_as<Part, char>) {
    text += part;
  } else if constexpr (std::same_as<Part, DType>) {
    text += name(part);
  } else if constexpr (std::integral<Part>) {
    text += std::to_string(part);
  } else if constexpr (std::floating_point<Part>) {
    text += shortest_text(part);
  } else {
    text += to_string(part);
  }
}

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::string text;
  (append_text(text, parts), ...);
  return text;
}

/// Throws "subject: parts". The subject is the operation or the file.
template <class Exception = ValueError, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view subject, const Parts&... parts) {
  throw Exception(text_of(subject, ": ", parts...));
}

}  // namespace argand
