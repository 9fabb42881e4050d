"""Optimisers for real and complex parameters, with PyTorch's names and signatures."""

from argand.optim import lr_scheduler as lr_scheduler
from argand.optim._algorithms import *
from argand.optim._optimizer import Optimizer as Optimizer
