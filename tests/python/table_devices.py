"""The entries of the functions that concern devices."""

from derivative_table import exempt

exempt("devices synchronize", "It asks about a device, and takes no tensor.")
