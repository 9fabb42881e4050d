#include "cuda/program_source.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "engine/step.hpp"

namespace argand::cuda {
namespace {

using engine::Code;
using engine::Instruction;

/// C++ has no empty arrays.
std::size_t constant_count(const Listing& listing) {
  return std::max<std::size_t>(listing.constants.size(), 1);
}

template <class... Values>
void append_bytes(std::string& bytes, const Values&... values) {
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

/// Writes the struct that kernels/program.hpp describes. Value i is `vi`, and port i is `pi`.
class SourceWriter {
 public:
  SourceWriter(const Listing& listing, const Launch& launch) : listing_(listing), launch_(launch) {
    for (int i = 0; i < std::ssize(listing.instructions); ++i) add(listing.instructions[i], i);
  }

  std::string text() const {
    constexpr std::array patterns{"map", "rows", "columns"};
    std::string text = "#include \"cuda/kernels/program.hpp\"\n";
    text += "namespace argand::gpu {\nstruct Program {\n";
    text += text_of("  using Index = ", launch_.is_wide ? "int64" : "int32", ";\n");
    text += text_of("  static constexpr Pattern pattern = Pattern::",
                    patterns[static_cast<int>(launch_.pattern)], ";\n");
    text += text_of("  static constexpr int rank = ", launch_.loop.shape.size(),
                    ", width = ", launch_.width, ";\n");
    text += text_of("  using Arguments = gpu::Arguments<rank, ", launch_.loop.arrays.size(), ", ",
                    constant_count(listing_), ">;\n");
    text += members_;
    constexpr std::array visitors{"each_load", "each_store", "each_reducer"};
    for (std::size_t i = 0; i < visitors.size(); ++i)
      text += text_of("  ARGAND_INLINE void ", visitors[i], "(auto f) {", visits_[i], " }\n");
    text += "  ARGAND_INLINE void compute(const Arguments& arguments, int j, bool counts) {\n";
    return text + body_ + "  }\n};\n}\n";
  }

 private:
  void add(const Instruction& instruction, int value) {
    const std::string operand = text_of('v', instruction.args[0]);
    const std::string port = text_of('p', instruction.slot);
    const std::string type(name(instruction.dtype));
    const std::string op = text_of("op::", info(instruction.op).name);
    const auto define = [&](const std::string& expression) {
      body_ += text_of("    const auto v", value, " = ", expression, ";\n");
    };
    switch (instruction.code) {
      case Code::load:
        add_port(instruction.slot,
                 listing_.loads_partials ? "Total<" + op + ", " + type + ">" : type);
        return define(port + ".get(j)");
      case Code::constant:
        return define(text_of("constant<", type, ">(arguments.constants[", instruction.slot, "])"));
      case Code::apply: {
        std::string call = "apply<" + op + ">(" + operand;
        for (int i = 1; i < instruction.arity; ++i) call += text_of(", v", instruction.args[i]);
        return define(call + ")");
      }
      case Code::cast:
        if (may_meet_missing_nan(listing_, instruction)) {
          body_ += text_of("    note_nan(", operand, ", arguments.geometry, ",
                           static_cast<int>(instruction.dtype), ");\n");
        }
        return define("convert<" + type + ">(" + operand +
                      (instruction.saturate ? ", true)" : ")"));
      case Code::store:
        add_port(instruction.slot, type);
        body_ += "    " + port + ".set(j, " + operand + ");\n";
        return;
      case Code::reduce:
        add_member("Reducer", instruction.slot, op + ", " + type, instruction.average);
        body_ += "    if (counts) " + port + ".add(j, " + operand + ");\n";
        return;
    }
  }

  void add_port(int slot, const std::string& type) {
    add_member("Port", slot, type, launch_.is_dense(launch_.loop.arrays[slot]));
  }

  void add_member(std::string_view kind, int slot, const std::string& types, bool flag) {
    members_ += text_of("  ", kind, '<', slot, ", ", types, ", width, ");
    members_ += text_of(flag ? "true" : "false", "> p", slot, ";\n");
    visits_[static_cast<int>(launch_.loop.arrays[slot].access)] += text_of(" f(p", slot, ");");
  }

  const Listing& listing_;
  const Launch& launch_;
  std::string members_;
  std::array<std::string, 3> visits_;  ///< By `Access`.
  std::string body_;
};

}  // namespace

bool may_meet_missing_nan(const Listing& listing, const Instruction& instruction) {
  return instruction.code == Code::cast && engine::refuses_nan(instruction.dtype) &&
         is_inexact(listing.instructions[instruction.args[0]].dtype);
}

KernelSource write_source(const Listing& listing, const Launch& launch) {
  return {SourceWriter(listing, launch).text(), "run_program<Program>"};
}

std::string source_key(const Listing& listing, const Launch& launch) {
  std::string key;
  append_bytes(key, launch.pattern, launch.width, launch.is_wide, launch.loop.shape.size(),
               launch.loop.arrays.size(), listing.constants.size(), listing.loads_partials);
  for (const Array& array : launch.loop.arrays) append_bytes(key, launch.is_dense(array));
  for (const Instruction& i : listing.instructions)
    append_bytes(key, i.code, i.dtype, i.op, i.saturate, i.average, i.args, i.slot);
  return key;
}

std::string pack_arguments(const Listing& listing, const Launch& launch) {
  static_assert(sizeof(engine::Constant) == sizeof(gpu::ConstantBytes));
  std::string bytes;
  append_bytes(bytes, launch.geometry);
  for (const std::int64_t length : launch.loop.shape) append_bytes(bytes, gpu::Divisor::of(length));
  for (const Array& array : launch.loop.arrays) {
    append_bytes(bytes, array.first);
    for (const std::int64_t stride : array.strides) append_bytes(bytes, stride);
  }
  for (std::size_t i = 0; i < constant_count(listing); ++i)
    append_bytes(bytes, i < listing.constants.size() ? listing.constants[i] : engine::Constant{});
  return bytes;
}

}  // namespace argand::cuda
