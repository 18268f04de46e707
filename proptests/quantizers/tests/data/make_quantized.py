"""Writes quantized.safetensors: inputs with ties, extremes and zeros, and what other libraries encode of them.

Made with ml_dtypes 0.7.0, gguf 0.19.0 and torchao 0.18.0, on a CPU.
"""

from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import to_mx
from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize

Tensors = dict[str, NDArray[np.generic]]
NARROW_TYPES = {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2, "e2m1": ml_dtypes.float4_e2m1fn}


def near_every_tie() -> NDArray[np.float32]:
    """Each narrow value, each midpoint of two, and the f32 on either side of those."""
    points = [np.array([464.0, 480.0, 61440.0, 1e30, np.inf, 1e-45])]
    for dtype in NARROW_TYPES.values():
        codes = np.arange(8 if dtype is ml_dtypes.float4_e2m1fn else 128, dtype=np.uint8)
        values = codes.view(dtype).astype(np.float64)
        values = values[np.isfinite(values)]
        points += [values, (values[1:] + values[:-1]) / 2]
    exact = np.unique(np.concatenate(points)).astype(np.float32)
    around = np.concatenate([exact, np.nextafter(exact, np.float32(0)), np.nextafter(exact, np.float32(np.inf))])
    return np.concatenate([around, -around])


def blocks() -> NDArray[np.float32]:
    """48 blocks of 32: normal values, whole multiples of a half under an exact scale, and one of zeros."""
    random = np.random.default_rng(1)
    rows = [random.standard_normal(32) * 2.0 ** random.integers(-6, 7) for _ in range(17)] + [np.zeros(32)]
    for top in (127, 8, 16, 15, 31, 6):
        for sign in (1, -1, 1, -1, 1):
            row = random.integers(0 if top in (15, 31) else 1 - 2 * top, 2 * top, 32) / 2
            row[random.integers(16)], row[16 + random.integers(16)] = top, 0
            rows.append(sign * row * 2.0 ** random.integers(-4, 3))
    return np.array(rows, dtype=np.float32).reshape(12, 128)


def as_bytes(tensor: torch.Tensor) -> NDArray[np.generic]:
    array: NDArray[np.generic] = tensor.contiguous().view(torch.uint8).numpy()
    return array


def main() -> None:
    ties, x = near_every_tie(), blocks()
    tensors: Tensors = {"ties": ties, "x": x}
    for name, dtype in NARROW_TYPES.items():
        largest = float(ml_dtypes.finfo(dtype).max)
        for suffix, values in (("", np.clip(ties, -largest, largest)), (".ieee", ties)):
            codes = values.astype(dtype).view(np.uint8)
            tensors[name + suffix] = codes[::2] | codes[1::2] << 4 if name == "e2m1" else codes
    del tensors["e2m1.ieee"]
    for name in ("q8_0", "q4_0", "q4_1", "q5_0", "q5_1"):
        tensors[name] = gguf.quantize(x, gguf.GGMLQuantizationType[name.upper()])
    for name, element in (("mxfp4", torch.float4_e2m1fn_x2), ("mxfp8", torch.float8_e4m3fn)):
        for suffix, mode in (("", ScaleCalculationMode.FLOOR), (".ceil", ScaleCalculationMode.RCEIL)):
            scales, packed = to_mx(torch.from_numpy(x), element, 32, mode)
            tensors[name + suffix], tensors[name + suffix + ".scales"] = as_bytes(packed), as_bytes(scales)
    scales, packed = nvfp4_quantize(torch.from_numpy(x), 16, torch.tensor(0.25))
    tensors["nvfp4"], tensors["nvfp4.scales"] = as_bytes(packed), as_bytes(scales)
    save_file(tensors, Path(__file__).with_name("quantized.safetensors"))


if __name__ == "__main__":
    main()
