"""Compiled functions pickle by name, as Python's own do, so that process pools can take them."""

import copyreg

from argand._core import asarray

copyreg.pickle(type(asarray), lambda function: function.__name__)
