"""Checks GPU kernels without a GPU. docs/python.md is the manual."""

from ._campaigns import Passed, check
from ._cases import Case, Picture, WrongValues, decode, formats
from ._gpu.origins import origin_of, record_origins
from ._gpu.scopes import Fault, KernelFault, NoVerdict, Simulation, allow
from ._gpu.start import simulate, use_simulated_gpu
from ._native import BadInput
from ._native import version as __version__

__all__ = [
    "BadInput",
    "Case",
    "Fault",
    "KernelFault",
    "NoVerdict",
    "Passed",
    "Picture",
    "Simulation",
    "WrongValues",
    "__version__",
    "allow",
    "check",
    "decode",
    "formats",
    "origin_of",
    "record_origins",
    "simulate",
    "use_simulated_gpu",
]
