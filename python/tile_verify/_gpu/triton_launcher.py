"""Packs the arguments of a Triton kernel as its PTX takes them, and launches it."""

import math
import struct
from collections.abc import Iterator
from typing import Any

import torch
from triton.backends.nvidia import driver as nvidia
from triton.runtime import _allocation

from .. import _native
from . import callers, scopes

_NARROW_FLOATS = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32, "f32": torch.float32}


def _integer(value: int) -> bytes:
    """A narrower parameter takes the first bytes."""
    return (int(value) % 2**64).to_bytes(8, "little")


def _leaves(name: str, kind: Any, value: Any) -> Iterator[tuple[str, str, Any]]:
    if isinstance(kind, tuple):
        for i, (inner_kind, inner) in enumerate(zip(kind, value, strict=True)):
            yield from _leaves(f"{name}[{i}]", inner_kind, inner)
    elif kind != "constexpr":
        yield name, kind, value


def _address(name: str, value: Any) -> int:
    if value is None or isinstance(value, int):
        return value or 0
    address = int(value.data_ptr())
    if address and not getattr(value, "is_cuda", False) and _native.allocation_name(address) is None:
        raise ValueError(f"Pointer argument ({name}) cannot be accessed from Triton (cpu tensor?)")
    return address


def _scalar(kind: str, value: Any) -> bytes:
    if kind in _NARROW_FLOATS:
        return bytes(torch.tensor([value], dtype=_NARROW_FLOATS[kind], device="cpu").view(torch.uint8).tolist())
    return struct.pack("<d", value) if kind == "fp64" else _integer(value)


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature = source.signature
        self._metadata = metadata

    def _descriptor(self, value: Any, index: int) -> list[Any]:
        """Triton's own expansion of a tensor descriptor that was made on the host."""
        described = getattr(self._metadata, "tensordesc_meta", None)
        unused = [None] * (nvidia.make_tensordesc_arg.__code__.co_argcount - 2)
        return list(nvidia.make_tensordesc_arg(value, described[index] if described else None, *unused))

    def _pack(self, arguments: tuple[Any, ...]) -> tuple[list[bytes], dict[str, int]]:
        packed: list[bytes] = []
        pointers: dict[str, int] = {}
        descriptors = 0
        for (parameter, kinds), argument in zip(self._signature.items(), arguments, strict=True):
            for name, kind, value in _leaves(str(parameter), kinds, argument):
                if kind.startswith("tensordesc"):
                    pointers[name] = _address(name, value.base)
                    for part in self._descriptor(value, descriptors):
                        packed.append(part if isinstance(part, bytes) else _integer(_address(name, part)))
                    descriptors += 1
                elif kind.startswith("*"):
                    pointers[name] = _address(name, value)
                    packed.append(_integer(pointers[name]))
                else:
                    packed.append(_scalar(kind, value))
        return packed, pointers

    def __call__(self, x: int, y: int, z: int, stream: int, function: int, _: object, *rest: Any) -> None:
        __tracebackhide__ = True
        about, on_enter, on_exit, *arguments = rest
        metadata = self._metadata
        grid = (int(x) * metadata.num_ctas, int(y), int(z))
        packed, pointers = self._pack(tuple(arguments))
        if metadata.profile_scratch_size:
            raise scopes.give_up("Triton's instrumentation is not implemented")
        scratch_bytes = metadata.global_scratch_size * math.prod(grid)
        allocate = _allocation._allocator.get()
        scratch = allocate(scratch_bytes, metadata.global_scratch_align, stream) if scratch_bytes else None
        packed += [_integer(_address("scratch", scratch)), _integer(0)]

        if on_enter is not None:
            on_enter(about)
        if math.prod(grid) > 0:
            launch = _native.KernelLaunch(
                function=function,
                grid=grid,
                threads=32 * metadata.num_warps,
                cluster=metadata.num_ctas,
                shared_bytes=metadata.shared,
                cooperative=bool(metadata.launch_cooperative_grid),
                dependent=bool(metadata.launch_pdl),
                stream=stream,
            )
            with callers.launching(pointers):
                has_run = launch.run(packed)
            scopes.raise_findings()
            if not has_run:
                raise scopes.give_up(f"{metadata.name} could not be launched")
        if on_exit is not None:
            on_exit(about)
