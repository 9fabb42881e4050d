#pragma once

// One row per elementwise op. Its C++ function, Python binding and kernels come from the row, with
// the formula of the same name in src/math.
//
// Kinds: the operands that it computes on, of Bool, Integer, Float and Complex. Others are lifted:
// bool to int8, and integers to float64. M: a real operand beside a complex one stays real.
// Result: `same` as the promoted operands, or that type's `real` or `complex` form, or `boolean`.

// clang-format off
#define ARGAND_UNARY_OPS(X) \
  X(negative,       IFC,  same,    "-x.") \
  X(positive,       IFC,  same,    "+x, as a new tensor.") \
  X(conj,           BIFC, same,    "The complex conjugate, as a new tensor.") \
  X(abs,            BIFC, real,    "The modulus.") \
  X(abs2,           IFC,  real,    "The squared modulus, without a square root.") \
  X(angle,          FC,   real,    "The phase, in [-pi, pi].") \
  X(sign,           IFC,  same,    "x / abs(x), and 0 at 0.") \
  X(square,         IFC,  same,    "x * x.") \
  X(reciprocal,     FC,   same,    "1 / x.") \
  X(sqrt,           FC,   same,    "The principal square root.") \
  X(cbrt,           F,    same,    "The real cube root.") \
  X(cis,            F,    complex, "cos(x) + i sin(x).") \
  X(exp,            FC,   same,    "e to the power x.") \
  X(exp2,           FC,   same,    "2 to the power x.") \
  X(expm1,          FC,   same,    "exp(x) - 1, accurate near 0.") \
  X(log,            FC,   same,    "The principal natural logarithm.") \
  X(log1p,          FC,   same,    "log(1 + x), accurate near 0.") \
  X(log2,           FC,   same,    "The logarithm to base 2.") \
  X(log10,          FC,   same,    "The logarithm to base 10.") \
  X(sin,            FC,   same,    "The sine.") \
  X(cos,            FC,   same,    "The cosine.") \
  X(tan,            FC,   same,    "The tangent.") \
  X(asin,           FC,   same,    "The principal inverse sine.") \
  X(acos,           FC,   same,    "The principal inverse cosine.") \
  X(atan,           FC,   same,    "The principal inverse tangent.") \
  X(sinh,           FC,   same,    "The hyperbolic sine.") \
  X(cosh,           FC,   same,    "The hyperbolic cosine.") \
  X(tanh,           FC,   same,    "The hyperbolic tangent.") \
  X(asinh,          FC,   same,    "The principal inverse hyperbolic sine.") \
  X(acosh,          FC,   same,    "The principal inverse hyperbolic cosine.") \
  X(atanh,          FC,   same,    "The principal inverse hyperbolic tangent.") \
  X(sigmoid,        FC,   same,    "1 / (1 + exp(-x)).") \
  X(sinc,           FC,   same,    "sin(pi x) / (pi x), and 1 at 0.") \
  X(log_cosh,       FC,   same,    "log(cosh(x)), without overflow.") \
  X(erf,            F,    same,    "The error function.") \
  X(deg2rad,        FC,   same,    "Degrees as radians.") \
  X(rad2deg,        FC,   same,    "Radians as degrees.") \
  X(floor,          BIF,  same,    "The greatest integer not above x.") \
  X(ceil,           BIF,  same,    "The least integer not below x.") \
  X(trunc,          BIF,  same,    "x rounded toward 0.") \
  X(round,          BIFC, same,    "Each part rounded to the nearest integer, ties to even.") \
  X(isnan,          BIFC, boolean, "Whether either part is NaN.") \
  X(isinf,          BIFC, boolean, "Whether either part is infinite.") \
  X(isfinite,       BIFC, boolean, "Whether both parts are finite.") \
  X(signbit,        F,    boolean, "Whether the sign bit is set.") \
  X(logical_not,    B,    boolean, "Whether x is 0.") \
  X(bitwise_invert, BI,   same,    "~x.")

#define ARGAND_BINARY_OPS(X) \
  X(add,                 BIFCM, same,    "x1 + x2.") \
  X(subtract,            IFCM,  same,    "x1 - x2.") \
  X(multiply,            BIFCM, same,    "x1 * x2.") \
  X(multiply_conj,       BIFCM, same,    "x1 * conj(x2).") \
  X(divide,              FCM,   same,    "x1 / x2.") \
  X(pow,                 IFCM,  same,    "x1 to the power x2, on the principal branch.") \
  X(floor_divide,        IF,    same,    "floor(x1 / x2). An integer divided by 0 gives 0.") \
  X(remainder,           IF,    same,    "x1 - floor_divide(x1, x2) * x2, with the sign of x2.") \
  X(fmod,                IF,    same,    "The remainder that has the sign of x1.") \
  X(complex,             F,     complex, "x1 + i x2, exactly.") \
  X(polar,               F,     complex, "The complex number of modulus x1 and phase x2.") \
  X(atan2,               F,     same,    "The phase of x2 + i x1.") \
  X(hypot,               F,     same,    "sqrt(x1**2 + x2**2), without overflow.") \
  X(logaddexp,           F,     same,    "log(exp(x1) + exp(x2)), without overflow.") \
  X(copysign,            F,     same,    "The magnitude of x1 with the sign of x2.") \
  X(heaviside,           F,     same,    "0 where x1 is negative, x2 where it is 0, and 1 above.") \
  X(nextafter,           F,     same,    "The next value after x1 toward x2.") \
  X(maximum,             BIF,   same,    "The greater operand, or NaN if either is.") \
  X(minimum,             BIF,   same,    "The lesser operand, or NaN if either is.") \
  X(fmax,                BIF,   same,    "The greater operand, or the one that is not NaN.") \
  X(fmin,                BIF,   same,    "The lesser operand, or the one that is not NaN.") \
  X(equal,               BIFC,  boolean, "x1 == x2.") \
  X(not_equal,           BIFC,  boolean, "x1 != x2.") \
  X(less,                BIF,   boolean, "x1 < x2.") \
  X(less_equal,          BIF,   boolean, "x1 <= x2.") \
  X(greater,             BIF,   boolean, "x1 > x2.") \
  X(greater_equal,       BIF,   boolean, "x1 >= x2.") \
  X(logical_and,         B,     boolean, "Whether both operands are non-zero.") \
  X(logical_or,          B,     boolean, "Whether either operand is non-zero.") \
  X(logical_xor,         B,     boolean, "Whether exactly one operand is non-zero.") \
  X(bitwise_and,         BI,    same,    "x1 & x2.") \
  X(bitwise_or,          BI,    same,    "x1 | x2.") \
  X(bitwise_xor,         BI,    same,    "x1 ^ x2.") \
  X(bitwise_left_shift,  I,     same,    "x1 << x2.") \
  X(bitwise_right_shift, I,     same,    "x1 >> x2.")
// clang-format on
