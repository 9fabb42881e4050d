#include "io/json.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"

namespace argand::io {
namespace {

using Json = nlohmann::json;
using Kind = JsonValue::Kind;

/// nlohmann's SAX interface.
class Walker {
 public:
  Walker(std::string_view subject, FunctionRef<void(const JsonValue&)> visit)
      : subject_(subject), visit_(visit) {}

  bool null() { return emit(Kind::null); }
  bool boolean(bool /*value*/) { return emit(Kind::other); }
  bool number_integer(std::int64_t /*negative*/) { return emit(Kind::other); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return emit(Kind::other); }
  bool binary(Json::binary_t& /*value*/) { return emit(Kind::other); }
  bool number_unsigned(std::uint64_t value) {
    if (value > std::numeric_limits<std::int64_t>::max()) return emit(Kind::other);
    return emit(Kind::size, {}, static_cast<std::int64_t>(value));
  }
  bool string(std::string& text) { return emit(Kind::string, text); }
  bool key(std::string& text) {
    key_.swap(text);
    return true;
  }
  bool start_object(std::size_t /*count*/) { return enter(Kind::object); }
  bool start_array(std::size_t /*count*/) { return enter(Kind::array); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) {
    // The middle of "[id] parse error at ... - reason; last read: ...".
    std::string_view reason = error.what();
    reason = reason.substr(0, reason.find("; last read"));
    if (const std::size_t dash = reason.find(" - "); dash != std::string_view::npos) {
      reason.remove_prefix(dash + 3);
    }
    fail(subject_, "it is damaged: its JSON is invalid at byte ", position, " (",
         reason.substr(0, 200), ")");
  }

 private:
  bool emit(Kind kind, std::string_view text = {}, std::int64_t size = 0) {
    visit_({kind, depth_, key_, text, size});
    return true;
  }

  bool enter(Kind kind) {
    if (depth_ == max_json_depth) {
      fail(subject_, "its JSON nests deeper than the limit of ", max_json_depth);
    }
    emit(kind);
    ++depth_;
    return true;
  }

  bool leave() {
    --depth_;
    return true;
  }

  std::string_view subject_;
  FunctionRef<void(const JsonValue&)> visit_;
  std::string key_;
  int depth_ = 0;
};

}  // namespace

void walk_json(std::string_view subject, std::string_view json,
               FunctionRef<void(const JsonValue&)> visit) {
  // nlohmann would take it for the end, and ignore the rest.
  if (const std::size_t zero = json.find('\0'); zero != std::string_view::npos) {
    fail(subject, "it is damaged: its JSON has a zero at byte ", zero + 1);
  }
  Walker walker(subject, visit);
  Json::sax_parse(json.data(), json.data() + json.size(), &walker);
}

std::string json_string(std::string_view subject, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) return text_of('"', text, '"');
  try {
    return Json(text).dump();
  } catch (const Json::type_error&) {
    fail(subject, "the text ", cited(text), " is not valid UTF-8");
  }
}

std::string cited(std::string_view text) {
  constexpr std::size_t longest = 200;
  return text_of(Json(text.substr(0, longest)).dump(-1, ' ', true, Json::error_handler_t::replace),
                 text.size() > longest ? "..." : "");
}

}  // namespace argand::io
