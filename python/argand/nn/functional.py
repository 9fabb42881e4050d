"""Layers, activations and losses as functions. Each takes real and complex input."""

from argand._core.nn import *
