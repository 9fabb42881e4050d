"""Argand: tensors in which complex numbers come first."""

from argand._core import *  # noqa: F403
from argand._core import __version__ as __version__
from argand._fuse import fuse as fuse
from argand import io as io
from argand.io import load as load, open as open, save as save
from argand import fft as fft
from argand import random as random
from argand._array_api import *  # noqa: F403
from argand._numpy_names import *  # noqa: F403
from argand.autograd import *  # noqa: F403
import argand.linalg as linalg
