import numpy as np
import pytest

import argand as ag

inf, nan = float("inf"), float("nan")


@pytest.mark.parametrize(
    ("values", "dtype", "text"),
    [
        ([1 + 2j, -0.5 - 0.25j], "complex64", "[ 1. +2.j  , -0.5-0.25j]"),
        ([complex(-0.0, -0.0), complex(inf, nan)], "complex128", "[-0. -0.j, inf+nanj]"),
        (0.1 + 0.3j, "bcomplex32", "0.1+0.3j"),
        ([5e13 + 1j, 1.25 - 1j], "complex64", "[5.00e+13+1.j, 1.25e+00-1.j]"),
        ([0.1, -inf], "float32", "[ 0.1, -inf]"),
        ([1 / 3, 0.1 + 0.2], "float64", "[0.33333333, 0.3       ]"),
        ([5e-324, 1.7e308], "float64", "[5.0e-324, 1.7e+308]"),
        ([448, 3.25], "float8_e4m3fn", "[448. ,   3.2]"),
        ([7.5, 0.125], "float6_e2m3fn", "[7.5, 0.1]"),
        ([True, False], "bool", "[ True, False]"),
        ([2**64 - 1], "uint64", "[18446744073709551615]"),
    ],
)
def test_values(values, dtype, text):
    assert repr(ag.asarray(values, dtype=dtype)) == f"Tensor({text}, dtype={dtype})"


def test_matrices_align():
    assert repr(ag.reshape(ag.arange(-6, 10, 2), (2, 2, 2))[::-1].mT).splitlines() == [
        "Tensor([[[ 2,  6],",
        "         [ 4,  8]],",
        "",
        "        [[-6, -2],",
        "         [-4,  0]]], dtype=int64)",
    ]


def test_shape_is_given_where_the_values_do_not_show_it():
    assert repr(ag.zeros((2, 0))) == "Tensor([], shape=(2, 0), dtype=float64)"
    assert repr(ag.arange(2000)) == (
        "Tensor([   0,    1,    2, ..., 1997, 1998, 1999], shape=(2000,), dtype=int64)"
    )


def test_long_rows_wrap():
    lines = repr(ag.asarray(np.exp(1j * np.arange(100)))).splitlines()
    assert max(map(len, lines)) <= 88
    assert sum(line.count("j") for line in lines) == 100


@pytest.mark.parametrize("shape", [(10**9, 10**8), (7,) * 15, (2,) * 50])
def test_huge_tensors_are_summarised(shape):
    text = repr(ag.broadcast_to(ag.asarray(1j), shape))
    assert 36 <= text.count("j") <= 1000
    assert f"shape={shape}" in text


@pytest.mark.parametrize("name", [dtype.name for dtype in ag.dtypes if "float8" in dtype.name])
def test_every_finite_code_reads_back(name):
    x = ag.view(ag.arange(256, dtype=ag.uint8), name)
    text = repr(x)
    printed = np.array(text[text.index("[") + 1 : text.index("]")].split(","), float)
    np.testing.assert_array_equal(ag.asarray(printed, dtype=name).tolist(), x.tolist())
