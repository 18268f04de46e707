"""A driver for Triton's own JIT, which hands each kernel's PTX to the simulator."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import torch
import triton

from .. import _native
from . import scopes

RELEASES = ("3.6", "3.7", "3.8", "3.9")

# CUdevice_attribute's numbers.
_PROPERTIES = {
    "max_shared_mem": 97,
    "max_num_regs": 12,
    "multiprocessor_count": 16,
    "warpSize": 10,
    "sm_clock_rate": 13,
    "mem_clock_rate": 36,
    "mem_bus_width": 37,
}
_ASSUMED_REGISTERS = 32  # PTX does not say.
_MOST_THREADS = 1024
_TENSOR_MAP_BYTES = 128


def _run_once(kernel_call: Callable[[], object], quantiles: Sequence[float] = (), **_: object) -> list[float] | float:
    """In place of a benchmark. All configurations tie, so the first is chosen."""
    kernel_call()
    return [1.0] * len(quantiles) if quantiles else 1.0


class _Utilities:
    def load_binary(self, name: str, ptx: bytes, shared_bytes: int, device: int) -> tuple[object, int, int, int, int]:
        __tracebackhide__ = True
        function = _native.load_kernel(ptx.decode(), name, shared_bytes)
        scopes.raise_findings()
        if not function:
            raise scopes.give_up(f"{name} could not be loaded")
        return name, function, _ASSUMED_REGISTERS, 0, _MOST_THREADS

    def unload_module(self, module: object) -> None:
        """A module stays, since Triton asks from a finalizer, which may run during another call."""

    def get_device_properties(self, device: int) -> dict[str, int]:
        return {name: _native.device_attribute(which) for name, which in _PROPERTIES.items()}

    def fill_tma_descriptor_tiled(
        self,
        address: int,
        swizzle: int,
        element_bytes: int,
        element_type: int,
        box: Sequence[int],
        shape: Sequence[int],
        strides: Sequence[int],
        fills_with_nan: int,
    ) -> bytes:
        """Triton lists the slowest axis first, and the driver the fastest."""
        words, wide_words = ctypes.c_uint32 * len(shape), ctypes.c_uint64 * len(shape)
        byte_strides = wide_words(*(stride * element_bytes for stride in reversed(strides[:-1])))
        tensor = (ctypes.c_void_p(address), wide_words(*reversed(shape)), byte_strides)
        tile = (words(*reversed(box)), words(*[1] * len(shape)), 0, swizzle, 0, fills_with_nan)
        made = ctypes.create_string_buffer(_TENSOR_MAP_BYTES)
        if ctypes.CDLL("libcuda.so.1").cuTensorMapEncodeTiled(made, element_type, len(shape), *tensor, *tile):
            raise RuntimeError(f"cuTensorMapEncodeTiled refuses shape {shape}, strides {strides} and block {box}")
        return made.raw

    fill_tma_descriptor = fill_tma_descriptor_tiled  # Its name in Triton 3.6.

    def fill_tma_descriptor_im2col(self, *_: object) -> bytes:
        raise scopes.give_up("an im2col tensor descriptor is not implemented")


class _Refusal:
    """In place of the driver, so that tests which use no Triton still run."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise scopes.give_up(f"Triton {triton.__version__} is not supported; these are: {', '.join(RELEASES)}")


def install() -> None:
    if ".".join(triton.__version__.split(".")[:2]) not in RELEASES:
        triton.runtime.driver.set_active(_Refusal())
        return
    from triton.backends.driver import GPUDriver
    from triton.backends.nvidia.compiler import CUDABackend
    from triton.backends.nvidia.driver import CudaDriver
    from triton.runtime.autotuner import Autotuner

    from .triton_launcher import Launcher

    class Driver(CudaDriver):  # type: ignore[misc]
        def __init__(self) -> None:
            GPUDriver.__init__(self)
            self.utils = _Utilities()
            self.launcher_cls = Launcher

        def get_empty_cache_for_benchmark(self) -> torch.Tensor:
            return torch.empty(1, device="cuda")

    # The "cubin" is the PTX. The backend's hash is in every key of Triton's cache, so no ordinary run can find one.
    ordinary_hash = CUDABackend.hash
    CUDABackend.hash = lambda backend: f"{ordinary_hash(backend)}-tile-verify"
    CUDABackend.make_cubin = lambda backend, ptx, *_: ptx.encode()
    # Each configuration runs once, whatever benchmark or saved choice the kernel has.
    Autotuner.do_bench = staticmethod(_run_once)
    Autotuner.check_disk_cache = lambda tuner, key, configurations, benchmark: benchmark()
    triton.runtime.driver.set_active(Driver())
