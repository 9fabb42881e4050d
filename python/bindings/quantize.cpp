#include "argand/quantize.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings.hpp"
#include "core/fail.hpp"

namespace argand::python {
namespace {

QuantizedTensor quantize_by_name(const Tensor& x, std::string_view format, std::string_view rule,
                                 std::optional<double> global_scale) {
  if (rule != "standard" && rule != "ceil") {
    fail("quantize", "scale_rule must be 'standard' or 'ceil', not '", rule, "'");
  }
  return quantize(x, quant_format_from_name(format),
                  {rule == "ceil" ? ScaleRule::ceil : ScaleRule::standard, global_scale});
}

void construct(QuantizedTensor* self, std::string_view format, const Tensor& data,
               const Tensor& scales, double global_scale, std::optional<DType> dtype,
               std::optional<std::int64_t> length) {
  new (self) QuantizedTensor(quant_format_from_name(format), data, scales, global_scale,
                             dtype.value_or(DType::float32), length);
}

QuantizedTensor from_mapping(nb::handle tensors, const std::string& name) {
  const auto find = [&](const std::string& key) -> std::optional<Tensor> {
    const nb::object text = nb::cast(key);
    const int is_present = PySequence_Contains(tensors.ptr(), text.ptr());
    if (is_present < 0) nb::raise_python_error();
    return is_present != 0 ? std::optional(as_tensor(tensors[text])) : std::nullopt;
  };
  return quantized_from_dict(find, name);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  using Self = const QuantizedTensor&;
  nb::class_<QuantizedTensor>(module, "QuantizedTensor",
                              "Packed elements and their block scales. Make one with `quantize`.")
      .def("__init__", construct, "format"_a, "data"_a, "scales"_a, nb::kw_only(),
           "global_scale"_a = 1.0, "dtype"_a = nb::none(), "length"_a = nb::none(),
           "From rows of codes packed in unsigned integers, and their scales. The values are "
           "float32 and fill the rows, unless `dtype` or `length` says otherwise.")
      .def_prop_ro("format", [](Self x) { return info(x.format()).name; })
      .def_prop_ro("shape", [](Self x) { return x.shape(); })
      .def_prop_ro("dtype", &QuantizedTensor::dtype, "The dtype of the values that it stands for.")
      .def_prop_ro(
          "data", [](Self x) { return x.data(); }, "The packed codes, as uint8.")
      .def_prop_ro("scales", [](Self x) { return x.scales(); })
      .def_prop_ro("global_scale", &QuantizedTensor::global_scale)
      .def_prop_ro("nbytes", &QuantizedTensor::nbytes)
      .def("to_dict", &to_dict, "name"_a,
           "Plain tensors for `save`, whose names start with `name`.")
      .def_static("from_dict", from_mapping, "tensors"_a, "name"_a,
                  "The weight `name` as `to_dict` wrote it, or as it lies in a gpt-oss, ModelOpt, "
                  "compressed-tensors or DeepSeek-V3 checkpoint.")
      .def("__getstate__", [](Self x) { return to_dict(x, "q"); })
      .def("__setstate__",
           [](QuantizedTensor* self, nb::handle state) {
             new (self) QuantizedTensor(from_mapping(state, "q"));
           })
      .def("__repr__", [](Self x) {
        return text_of("QuantizedTensor(format=", info(x.format()).name, ", shape=", x.shape(),
                       ", dtype=", x.dtype(), ')');
      });

  module.def("quantize", quantize_by_name, "x"_a, "format"_a, nb::kw_only(),
             "scale_rule"_a = "standard", "global_scale"_a = nb::none(),
             "Packs x as 'mxfp8', 'mxfp8_e5m2', 'mxfp6', 'mxfp6_e3m2', 'mxfp4' or 'nvfp4', in "
             "blocks along its last axis.\n\n"
             "`scale_rule='ceil'` never clips an element. `global_scale` is for NVFP4.");
  module.def("dequantize", &dequantize, "x"_a, nb::kw_only(), "dtype"_a = nb::none(),
             "The values, by default in the dtype that they had.");
  module.def("dequantize_rows", &dequantize_rows, "x"_a, "start"_a, "stop"_a, nb::kw_only(),
             "dtype"_a = nb::none(),
             "Rows start:stop alone, as a matrix. Rows are counted through all axes but the last.");
}

}  // namespace argand::python
