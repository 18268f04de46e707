"""Puts the simulated GPU in the place of a real one, for the rest of the process."""

import ctypes
import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from .. import _native
from . import scopes

LIBRARY_FOLDER = Path(__file__).parents[1] / "lib" / "tile-verify"
LIBRARIES = ("libcuda.so.1", "libcudart.so.13", "libcudart.so.12", "libcublas.so.13", "libcublas.so.12")
GPU_VARIABLE = "TILE_VERIFY_GPU"

_gpu: str | None = None
_adapted = False


def _refuse_nvidias_runtime() -> None:
    maps = Path("/proc/self/maps").read_bytes().splitlines()
    for path in {Path(os.fsdecode(line.split(maxsplit=5)[-1])) for line in maps if b"/libcudart" in line}:
        if not path.with_name("libtile_verify_runtime.so").exists():
            raise scopes.NoVerdict(
                f"NVIDIA's CUDA runtime is already loaded ({path}). Call tile_verify.use_simulated_gpu() before "
                "`import torch`, or start Python with `tile-verify run --`. Under pytest, turn off the plugin that "
                "imports torch, with `-p no:NAME`"
            )


def load_runtime(gpu: str | None) -> str:
    """The part that must come before `import torch`."""
    global _gpu
    wanted = _native.gpu_named(gpu or _gpu or os.environ.get(GPU_VARIABLE) or "sm_80")
    if _gpu is None:
        _refuse_nvidias_runtime()
        os.environ[GPU_VARIABLE] = wanted
        # An overrun inside one of PyTorch's pooled blocks could not be seen.
        os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
        for variable in ("PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF", "PYTORCH_NVML_BASED_CUDA_CHECK"):
            os.environ.pop(variable, None)
        _native.start_device(scopes.collect)
        for library in LIBRARIES:
            ctypes.CDLL(str(LIBRARY_FOLDER / library), ctypes.RTLD_GLOBAL)
        _gpu = wanted
    if wanted != _gpu:
        raise _native.BadInput(f"this process already simulates {_gpu}, and cannot change to {wanted}")
    return _gpu


def use_simulated_gpu(gpu: str | None = None) -> None:
    """Makes `device="cuda"` mean the simulated GPU, such as "sm_90" or "H100". Call it before `import torch`."""
    global _adapted
    load_runtime(gpu)
    if _adapted or find_spec("torch") is None:
        return
    from . import torch_operators

    torch_operators.install()
    if find_spec("triton") is not None:
        from . import triton_driver

        triton_driver.install()
    _adapted = True


def simulate(
    gpu: str | None = None, *, allow: scopes.AllowSource | Iterable[scopes.AllowSource] = ()
) -> scopes.Simulation:
    """For `with`: raises KernelFault for a fault inside the block, and NoVerdict for what could not be run.

    `allow` holds results of `tile_verify.allow()`, and paths of allow-lists.
    """
    use_simulated_gpu(gpu)
    return scopes.Simulation(allow)
