"""NumPy's and PyTorch's arrays as bytes, and back."""

import sys
from typing import TYPE_CHECKING, Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

from . import _native

if TYPE_CHECKING:
    import torch

Bytes = npt.NDArray[np.uint8]

# NumPy, with ml_dtypes, and PyTorch spell these alike.
TYPE_NAMES = {
    **{f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{"f32": "float32", "f16": "float16", "bf16": "bfloat16"},
    **{"e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2", "e8m0": "float8_e8m0fnu"},
    **{name: f"float8_{name}" for name in ("e4m3fnuz", "e5m2fnuz")},
}
_MOST_BYTES_FILLED = 64 << 20


def numpy_type(name: str) -> np.dtype[Any]:
    return np.dtype(getattr(ml_dtypes, TYPE_NAMES[name], TYPE_NAMES[name]))


def type_name(value: Any) -> str:
    """Of a case's own name for a type, or of NumPy's or PyTorch's dtype."""
    spelled = str(value).removeprefix("torch.") if not isinstance(value, type) else np.dtype(value).name
    return next((ours for ours, theirs in TYPE_NAMES.items() if theirs == spelled), spelled)


def as_numpy(array: Any) -> npt.NDArray[Any]:
    """Row-major and little-endian."""
    torch = sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor):
        flat = array.detach().cpu().resolve_neg().reshape(-1).clone(memory_format=torch.contiguous_format)
        name = str(array.dtype).removeprefix("torch.")
        dtype = getattr(ml_dtypes, name, None) or getattr(np, name, np.uint8)
        return np.asarray(flat.view(torch.uint8).numpy()).view(dtype).reshape(array.shape)
    given = np.frombuffer(array, np.uint8) if isinstance(array, bytes | bytearray) else np.asarray(array)
    if given.dtype.hasobject:
        raise _native.BadInput(f"an array is needed, not {type(array).__name__}")
    return np.asarray(
        given.byteswap().view(given.dtype.newbyteorder()) if given.dtype.byteorder == ">" else given, order="C"
    )


def as_bytes(array: npt.NDArray[Any]) -> Bytes:
    return array.reshape(-1).view(np.uint8)


def _read(array: _native.Array, offset: int, size: int) -> Bytes:
    into = np.empty(size, np.uint8)
    array.read(offset, into)
    return into


def to_numpy(array: _native.Array) -> npt.NDArray[Any]:
    return _read(array, 0, array.size).view(numpy_type(array.type)).reshape(array.shape)


def to_torch(array: _native.Array, device: "str | torch.device") -> "torch.Tensor":
    import torch

    tensor = torch.empty(array.shape, dtype=getattr(torch, TYPE_NAMES[array.type]), device=device)
    pieces = array.used_pieces() if array.size > _MOST_BYTES_FILLED else None
    for offset, size in [(0, array.size)] if pieces is None else pieces:
        if size > 0:
            tensor.view(-1).view(torch.uint8)[offset : offset + size] = torch.from_numpy(_read(array, offset, size))
    return tensor
