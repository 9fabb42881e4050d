"""Argand: tensors in which complex numbers come first."""

from argand import _numpy_dispatch  # noqa: F401
from argand import fft as fft
from argand import io as io
from argand import linalg as linalg
from argand import random as random
from argand._array_api import *  # noqa: F403
from argand._core import *  # noqa: F403
from argand._core import __version__ as __version__
from argand._fuse import fuse as fuse
from argand._numpy_names import *  # noqa: F403
from argand.autograd import *  # noqa: F403
from argand.io import load as load
from argand.io import open as open
from argand.io import save as save
from argand import nn as nn
from argand import optim as optim
from argand import signal as signal
from argand._signal_names import *  # noqa: F403
from argand import _pickling  # noqa: F401
from argand._show import show as show
from argand._numpy_analysis import *  # noqa: F403
from argand._numpy_editing import *  # noqa: F403
from argand._numpy_indices import *  # noqa: F403
from argand._numpy_types import *  # noqa: F403
