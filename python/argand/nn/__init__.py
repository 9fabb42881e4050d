"""Layers for real and complex networks, with PyTorch's names and signatures."""

from argand.nn import functional as functional
from argand.nn import init as init
from argand.nn import utils as utils
from argand.nn._activations import *
from argand.nn._attention import *
from argand.nn._containers import *
from argand.nn._conv import *
from argand.nn._layers import *
from argand.nn._losses import *
from argand.nn._module import Module as Module
from argand.nn._module import Parameter as Parameter
from argand.nn._norms import *
from argand.nn._pooling import *
