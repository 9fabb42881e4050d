#pragma once

// IWYU pragma: begin_exports
#include "argand/cast.hpp"
#include "argand/convert.hpp"
#include "argand/creation.hpp"
#include "argand/device.hpp"
#include "argand/dtype.hpp"
#include "argand/element.hpp"
#include "argand/elementwise.hpp"
#include "argand/error.hpp"
#include "argand/fft.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/io.hpp"
#include "argand/io_arrays.hpp"
#include "argand/quantize.hpp"
#include "argand/reduce.hpp"
#include "argand/runtime.hpp"
#include "argand/scalar.hpp"
#include "argand/shape.hpp"
#include "argand/tensor.hpp"
#include "argand/views.hpp"
// IWYU pragma: end_exports
