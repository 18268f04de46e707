"""CUDA tensors as CPU tensors over the same bytes, and telling the simulator what was done with them."""

import numpy as np
import numpy.typing as npt
import torch

from .. import _native
from . import scopes

Offsets = npt.NDArray[np.int64]


def current_stream() -> int:
    return int(torch._C._cuda_getCurrentRawStream(0))


def host_view(tensor: torch.Tensor) -> torch.Tensor:
    """It is valid while `tensor` keeps its storage."""
    if tensor.numel() == 0:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="cpu")
    span = 1 + sum((extent - 1) * stride for extent, stride in zip(tensor.shape, tensor.stride(), strict=True))
    memory = _native.host_bytes(tensor.data_ptr(), span * tensor.element_size())
    scopes.raise_findings()
    storage = torch.frombuffer(memory, dtype=torch.uint8).untyped_storage()
    view = torch.empty(0, dtype=tensor.dtype, device="cpu").set_(storage, 0, tensor.shape, tensor.stride())
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def _runs(tensor: torch.Tensor) -> tuple[Offsets, int]:
    """Where each run of adjoining elements starts, and its length."""
    starts, length = np.zeros(1, np.int64), 1
    for stride, extent in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if stride <= length:
            length += (extent - 1) * stride
        else:
            starts = (np.arange(extent, dtype=np.int64)[:, None] * stride + starts).ravel()
    return starts, length


def visit(name: str, tensor: torch.Tensor, *, writes: bool, only: Offsets | None = None) -> None:
    """Before a read, or after a write, of all its elements or of those at `only`."""
    if tensor.numel() == 0:
        return
    starts, length = _runs(tensor) if only is None else (np.sort(only), 1)
    size = tensor.element_size()
    _native.visit(name, tensor.data_ptr() + starts * size, length * size, writes, current_stream())
    scopes.raise_findings()


def store(name: str, tensor: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    host_view(tensor).copy_(values)
    visit(name, tensor, writes=True)
    return tensor


def offsets_of(tensor: torch.Tensor, index: tuple[torch.Tensor | slice, ...]) -> Offsets:
    """Of the elements that an index selects. It costs no more than they do, however large the tensor."""
    offsets = torch.zeros((), dtype=torch.int64, device="cpu")
    for axis, (extent, stride) in enumerate(zip(tensor.shape, tensor.stride(), strict=True)):
        along = torch.arange(extent, device="cpu").mul(stride).view(-1, *[1] * (tensor.dim() - axis - 1))
        offsets = offsets + along.expand(tensor.shape)[index]
    return np.asarray(offsets.numpy()).ravel()
