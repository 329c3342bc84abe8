"""Surfaces from scans, FTLE from flow simulations and detail for Gaussian splats, on CUDA or the CPU.

`open` and the constructors of `Dataset` give data. Each command of the program is a function here, with the command's
name and options; `help(tetrascope.reconstruct)` lists them.
"""

from ._dataset import Dataset, DataWarning
from ._functions import FUNCTIONS
from ._native import VERSION, Error

globals().update(FUNCTIONS)

__version__ = VERSION
__all__ = ["DataWarning", "Dataset", "Error"]
__all__.extend(FUNCTIONS)
