#include "ops/print_column.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace argand {
namespace {

constexpr int max_decimals = 8;

using Column = std::vector<std::string>;

std::size_t width(const Column& texts) {
  std::size_t widest = 0;
  for (const std::string& text : texts) widest = std::max(widest, text.size());
  return widest;
}

void align_right(Column& texts) {
  const std::size_t widest = width(texts);
  for (std::string& text : texts) text.insert(0, widest - text.size(), ' ');
}

/// NumPy's rule: exponents are shown for values that are huge, tiny or far apart.
std::chars_format choose_notation(const std::vector<double>& values) {
  double least = std::numeric_limits<double>::infinity();
  double greatest = 0;
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    least = std::min(least, std::abs(value));
    greatest = std::max(greatest, std::abs(value));
  }
  const bool is_wide = greatest >= 1e8 || least < 1e-4 || greatest > 1000 * least;
  return is_wide ? std::chars_format::scientific : std::chars_format::fixed;
}

bool reads_back(std::string_view text, double value, DType dtype) {
  double parsed = 0;
  std::from_chars(text.data(), text.data() + text.size(), parsed);
  std::array<std::byte, sizeof(double)> element{};
  Scalar(parsed).store(dtype, element.data());
  return !Scalar(parsed).overflows(dtype) && Scalar::load(dtype, element.data()) == value;
}

/// A finite number, split where a column aligns it: "-1", "25" and "e+03".
struct Digits {
  std::string whole;
  std::string decimals;
  std::string exponent;
};

/// The fewest decimals, up to `max_decimals`, that tell `value` from the rest of `dtype`.
Digits shortest_digits(double value, DType dtype, std::chars_format notation) {
  std::array<char, 32> buffer{};
  std::string_view text;
  for (int decimals = 0; decimals <= max_decimals; ++decimals) {
    char* const first = buffer.data();
    text = {first, std::to_chars(first, first + buffer.size(), value, notation, decimals).ptr};
    if (reads_back(text, value, dtype)) break;
  }
  const std::string_view mantissa = text.substr(0, text.find('e'));
  const std::string_view whole = mantissa.substr(0, mantissa.find('.'));
  std::string_view decimals = mantissa.substr(std::min(whole.size() + 1, mantissa.size()));
  decimals = decimals.substr(0, decimals.find_last_not_of('0') + 1);
  return {std::string(whole), std::string(decimals), std::string(text.substr(mantissa.size()))};
}

/// An imaginary part always has its sign, and ends in "j".
Column format_reals(const std::vector<double>& values, DType dtype, bool is_imaginary) {
  const std::chars_format notation = choose_notation(values);
  std::vector<Digits> digits(values.size());
  std::size_t decimals = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i])) digits[i] = shortest_digits(values[i], dtype, notation);
    decimals = std::max(decimals, digits[i].decimals.size());
  }

  Column texts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Digits& number = digits[i];
    const std::size_t missing = decimals - number.decimals.size();
    std::string text = number.whole + "." + number.decimals;
    std::string padding;
    if (!std::isfinite(values[i])) {
      text = to_string(Scalar(values[i]));
    } else if (notation == std::chars_format::scientific) {
      text.append(missing, '0').append(number.exponent);
    } else {
      padding.assign(missing, ' ');
    }
    if (is_imaginary) text.insert(0, text[0] == '-' ? "" : "+").push_back('j');
    texts.push_back(text + padding);
  }
  align_right(texts);
  return texts;
}

}  // namespace

Column format_column(const std::vector<Scalar>& values, DType dtype) {
  Column texts;
  if (!is_inexact(dtype)) {
    for (const Scalar& value : values) texts.push_back(to_string(value));
    align_right(texts);
    return texts;
  }

  std::vector<double> reals;
  std::vector<double> imaginaries;
  for (const Scalar& value : values) {
    reals.push_back(value.to<complex128>().real());
    imaginaries.push_back(value.to<complex128>().imag());
  }
  texts = format_reals(reals, real_type(dtype), false);
  if (is_complex(dtype)) {
    const Column imaginary_texts = format_reals(imaginaries, real_type(dtype), true);
    for (std::size_t i = 0; i < texts.size(); ++i) texts[i] += imaginary_texts[i];
  }
  return texts;
}

}  // namespace argand
