"""Layers, activations and losses as functions. Each takes real and complex input."""

from argand._core import log_cosh as log_cosh
from argand._core import sigmoid as sigmoid
from argand._core import tanh as tanh
from argand._core.nn import *
from argand.nn._functions import *
