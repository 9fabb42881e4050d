#include "argand/elementwise.hpp"

#include <array>
#include <numbers>
#include <string>

#include "argand/fuse.hpp"
#include "argand/numeric.hpp"
#include "argand/searching.hpp"
#include "arguments.hpp"
#include "ops/apply.hpp"
#include "slots.hpp"

namespace argand::python {
namespace {

using engine::Op;

struct Operator {
  const char* name;
  Op op;
};

constexpr std::array unary_operators{Operator{"neg", Op::negative}, Operator{"pos", Op::positive},
                                     Operator{"abs", Op::abs},
                                     Operator{"invert", Op::bitwise_invert}};
constexpr std::array comparisons{Operator{"eq", Op::equal},   Operator{"ne", Op::not_equal},
                                 Operator{"lt", Op::less},    Operator{"le", Op::less_equal},
                                 Operator{"gt", Op::greater}, Operator{"ge", Op::greater_equal}};
constexpr std::array arithmetic{Operator{"add", Op::add},
                                Operator{"sub", Op::subtract},
                                Operator{"mul", Op::multiply},
                                Operator{"truediv", Op::divide},
                                Operator{"floordiv", Op::floor_divide},
                                Operator{"mod", Op::remainder},
                                Operator{"pow", Op::pow},
                                Operator{"and", Op::bitwise_and},
                                Operator{"or", Op::bitwise_or},
                                Operator{"xor", Op::bitwise_xor},
                                Operator{"lshift", Op::bitwise_left_shift},
                                Operator{"rshift", Op::bitwise_right_shift}};

nb::typed<nb::object, Tensor> apply_with_out(Op op, std::initializer_list<Operand> operands,
                                             nb::handle out) {
  if (out.is_none()) return nb::cast(apply(op, operands));
  const Tensor* target = tensor_in(out);
  if (target == nullptr) {
    fail<TypeError>(info(op).name, "out must be a tensor, not a ",
                    nb::type_name(out.type()).c_str());
  }
  apply_into(op, operands, *target);
  return nb::borrow(out);
}

/// `out` has an overload of its own, so that calls without it stay quick.
void bind_row(nb::module_& module, Op op) {
  const std::string name(info(op).name);
  const std::string doc(info(op).doc);
  if (info(op).arity == 1) {
    module.def(name.c_str(), [op](Operand x) { return apply(op, {x}); }, "x"_a, doc.c_str());
    const auto into = [op](Operand x, nb::handle out) { return apply_with_out(op, {x}, out); };
    if (op == Op::round || op == Op::angle) {  // Their second argument is an option.
      module.def(name.c_str(), into, "x"_a, nb::kw_only(), "out"_a.none());
    } else {
      module.def(name.c_str(), into, "x"_a, "out"_a.none());
    }
  } else {
    module.def(
        name.c_str(), [op](Operand x1, Operand x2) { return apply(op, {x1, x2}); }, "x1"_a, "x2"_a,
        doc.c_str());
    module.def(
        name.c_str(),
        [op](Operand x1, Operand x2, nb::handle out) { return apply_with_out(op, {x1, x2}, out); },
        "x1"_a, "x2"_a, "out"_a.none());
  }
}

Tensor angle_in(Operand x, bool degrees) {
  if (!degrees) return angle(x);
  return fuse([&] { return angle(x) * (180 / std::numbers::pi); });
}

TensorTuple quotient_and_remainder(Operand x1, Operand x2) {
  return tuple_of({floor_divide(x1, x2), remainder(x1, x2)});
}

template <Op op>
PyObject* arithmetic_slot(PyObject* left, PyObject* right) {
  const OperandArgument x1(left);
  const OperandArgument x2(right);
  if (!x1 || !x2) Py_RETURN_NOTIMPLEMENTED;
  return slot_result<PyObject*>(nullptr, [&] { return new_reference(apply(op, {*x1, *x2})); });
}

template <Op op>
PyObject* unary_slot(PyObject* self) {
  return slot_result<PyObject*>(nullptr, [&] { return new_reference(apply(op, {self_of(self)})); });
}

template <Op op>
PyObject* in_place_slot(PyObject* self, PyObject* other) {
  const OperandArgument x(other);
  if (!x) Py_RETURN_NOTIMPLEMENTED;
  return slot_result<PyObject*>(nullptr, [&] {
    apply_in_place(op, self_of(self), *x);
    return Py_NewRef(self);
  });
}

PyObject* comparison_slot(PyObject* self, PyObject* other, int comparison) {
  constexpr std::array from_py_lt{arithmetic_slot<Op::less>,    arithmetic_slot<Op::less_equal>,
                                  arithmetic_slot<Op::equal>,   arithmetic_slot<Op::not_equal>,
                                  arithmetic_slot<Op::greater>, arithmetic_slot<Op::greater_equal>};
  return from_py_lt[comparison - Py_LT](self, other);
}

void bind_operators(TensorClass& tensor) {
  const auto forward = [&](const Operator& row) {
    tensor.def(
        text_of("__", row.name, "__").c_str(),
        [op = row.op](const Tensor& x, Operand other) { return apply(op, {x, other}); },
        nb::is_operator());
  };
  for (const Operator& row : unary_operators) {
    tensor.def(text_of("__", row.name, "__").c_str(),
               [op = row.op](const Tensor& x) { return apply(op, {x}); });
  }
  for (const Operator& row : comparisons) forward(row);
  for (const Operator& row : arithmetic) {
    forward(row);
    tensor.def(
        text_of("__r", row.name, "__").c_str(),
        [op = row.op](const Tensor& x, Operand other) { return apply(op, {other, x}); },
        nb::is_operator());
    tensor.def(
        text_of("__i", row.name, "__").c_str(),
        [op = row.op](const Tensor& x, Operand other) -> const Tensor& {
          apply_in_place(op, x, other);
          return x;
        },
        nb::is_operator(), nb::rv_policy::none);
  }
  tensor.def(
      "__divmod__", [](const Tensor& x, Operand other) { return quotient_and_remainder(x, other); },
      nb::is_operator());
  tensor.def(
      "__rdivmod__",
      [](const Tensor& x, Operand other) { return quotient_and_remainder(other, x); },
      nb::is_operator());
  PyNumberMethods& slots = *slots_of(tensor).tp_as_number;
  slots.nb_add = arithmetic_slot<Op::add>;
  slots.nb_subtract = arithmetic_slot<Op::subtract>;
  slots.nb_multiply = arithmetic_slot<Op::multiply>;
  slots.nb_true_divide = arithmetic_slot<Op::divide>;
  slots.nb_negative = unary_slot<Op::negative>;
  slots.nb_absolute = unary_slot<Op::abs>;
  slots.nb_inplace_add = in_place_slot<Op::add>;
  slots.nb_inplace_subtract = in_place_slot<Op::subtract>;
  slots.nb_inplace_multiply = in_place_slot<Op::multiply>;
  slots.nb_inplace_true_divide = in_place_slot<Op::divide>;
  slots_of(tensor).tp_richcompare = comparison_slot;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
#define ARGAND_ROW(name, ...) Op::name,
  for (const Op op : {ARGAND_UNARY_OPS(ARGAND_ROW) ARGAND_BINARY_OPS(ARGAND_ROW)})
    bind_row(module, op);
#undef ARGAND_ROW
  module.def("angle", angle_in, "x"_a, "deg"_a, "With `deg`, in degrees.");
  module.def("divmod", quotient_and_remainder, "x1"_a, "x2"_a, "The pair x1 // x2, x1 % x2.");
  module.def("where", &where, "condition"_a, "x1"_a, "x2"_a,
             "x1 where the condition holds, and x2 elsewhere.");
  module.def(
      "where", [](const Tensor& condition) { return tuple_of(nonzero(condition)); }, "condition"_a,
      "With one argument, the same as `nonzero`.");
  bind_operators(tensor);
  for (const char* name : {"conj", "conjugate"}) {
    tensor.def(
        name, [](const Tensor& x) { return conj(x); }, "The complex conjugate, as a new tensor.");
  }
  def_both(
      module, tensor, "round", [](const Tensor& x, int decimals) { return round(x, decimals); },
      "decimals"_a = 0, "Each part rounded to so many decimal places, ties to even.");
}

}  // namespace argand::python
