"""The derivatives of the non-uniform FFT."""

import argand as ag
from derivative_table import add

for shape in [(5,), (4, 3), (2, 3, 2)]:
    points = (4, len(shape))
    add("fft.nufft", [(2, *shape), points], kinds="CR RR")
    add("fft.nufft_adjoint", [(2, 4), points], lambda f, y, p, s=shape: f(y, p, s), "CR RR")


def through_a_plan(_, image, points, weights):
    plan = ag.fft.NufftPlan(points, (4, 3))
    return plan.adjoint(plan.forward(image)), plan.normal(weights)(image)


def through_the_convolution(_, image):
    points = ag.reshape(ag.arange(10.0), (5, 2))
    return ag.fft.NufftPlan(points, (4, 3)).normal(points[:, 0])(image)


add("fft.nufft", [(4, 3), (5, 2), (5,)], through_a_plan, "CRR")
add("fft.nufft", [(2, 4, 3)], through_the_convolution)
