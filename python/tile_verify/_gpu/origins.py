"""Follows one element of a tensor back through the kernels that made it."""

import contextlib
from collections.abc import Iterator
from typing import Any

from .. import _native
from . import callers, start


@contextlib.contextmanager
def record_origins() -> Iterator[None]:
    """For `with`: launches inside the block record where their values come from, and are checked as ever."""
    start.use_simulated_gpu()
    _native.set_tracing(True)
    try:
        yield
    finally:
        _native.set_tracing(False)


def origin_of(tensor: Any, *index: int) -> str:
    """The loads and the arithmetic behind `tensor[index]`. Call it inside `record_origins()`."""
    element = tensor[index]
    if not element.is_cuda or element.numel() != 1:
        raise _native.BadInput("origin_of() takes a CUDA tensor, and an index for each of its axes")
    frames = callers.user_frames()
    return _native.origin_text(
        element.data_ptr(),
        element.element_size(),
        lambda allocation: callers.name_of_allocation(allocation, frames) or allocation,
    )
