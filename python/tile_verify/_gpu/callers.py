"""Says which Python lines made a CUDA call, and what they call the memory that a fault names."""

import contextlib
import sys
import threading
from collections.abc import Iterator, Mapping
from types import FrameType

from .. import _native

_PLUMBING = {"tile_verify", "torch", "triton", "contextlib", "threading"}
_RUNNERS = {"_pytest", "pluggy", "hypothesis", "unittest", "runpy"}
_MOST_FRAMES = 3
_launch = threading.local()


@contextlib.contextmanager
def launching(pointers: Mapping[str, int]) -> Iterator[None]:
    """While a kernel runs whose parameters' names are known."""
    _launch.pointers = pointers
    try:
        yield
    finally:
        _launch.pointers = {}


def user_frames() -> list[FrameType]:
    """Innermost first."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe()
    while frame is not None and len(frames) < _MOST_FRAMES:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package in _RUNNERS:
            break
        if package not in _PLUMBING:
            frames.append(frame)
        frame = frame.f_back
    return frames


def frames_text(frames: list[FrameType]) -> str:
    places = [f"{frame.f_code.co_name} ({frame.f_code.co_filename}:{frame.f_lineno})" for frame in frames]
    return "".join(
        f"  python    in {place}\n" if i == 0 else f"            from {place}\n" for i, place in enumerate(places)
    )


def _tensor_pointers(frame: FrameType) -> dict[str, int]:
    torch = sys.modules.get("torch")
    pointers = {}
    for name, value in list(frame.f_locals.items()):
        if torch and isinstance(value, torch.Tensor) and name.isidentifier():
            with contextlib.suppress(RuntimeError):  # It has no storage.
                pointers[name] = value.data_ptr()
    return pointers


def name_of_allocation(allocation: str, frames: list[FrameType]) -> str | None:
    """The kernel's parameters that point into it, or else the variables of the nearest caller that has any."""
    for pointers in (getattr(_launch, "pointers", {}), *map(_tensor_pointers, frames)):
        names = [name for name, address in pointers.items() if _native.allocation_name(address) == allocation]
        if names:
            return " and ".join(names)
    return None
