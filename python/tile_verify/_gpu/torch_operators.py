"""Runs PyTorch's own operators on the CPU, since its wheels hold no PTX of them.

Each takes the place of a CUDA kernel in the dispatcher. So it also serves autograd's threads, and extensions' C++.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from .. import _native
from . import scopes
from . import torch_memory as memory

Arguments = dict[str, Any]

# These launch nothing.
_BOOKKEEPING = {"empty", "empty_strided", "is_set_to", "is_pinned", "record_stream", "_efficientzerotensor"}
# These write only some elements of their first argument.
_SCATTERS = {"index_add_", "index_reduce_", "masked_fill_", "masked_scatter_", "put_"}
_SCATTERS |= {"scatter_", "scatter_add_", "scatter_reduce_"}
# With `half_to_float`, which only CUDA has.
_SOFTMAXES = {"_softmax", "_log_softmax"}

_library: list[torch.library.Library] = []  # A library's kernels end with it.


def _short_name(operator: Any) -> str:
    return str(operator._schema.name).partition("::")[2]


def _host_generator(generator: torch.Generator | None) -> torch.Generator:
    """One whose numbers depend on the CUDA generator's state alone, which moves on."""
    generator = generator or torch.cuda.default_generators[0]
    offset = generator.get_offset()
    generator.set_offset(offset + 4)
    return torch.Generator("cpu").manual_seed(hash((generator.initial_seed(), offset)))


def _host_arguments(operator: Any, given: Arguments) -> Arguments:
    def lend(tensor: torch.Tensor, is_read: bool) -> torch.Tensor:
        if tensor.is_cuda and is_read:
            memory.visit(operator.name(), tensor, writes=False)
        return memory.host_view(tensor) if tensor.is_cuda else tensor

    host = {}
    for argument in operator._schema.arguments:
        if argument.name == "generator":
            host["generator"] = _host_generator(given.get("generator"))
        elif argument.name in given:
            value = tree_map_only(
                torch.Tensor, functools.partial(lend, is_read=not argument.is_out), given[argument.name]
            )
            host[argument.name] = torch.device("cpu") if isinstance(value, torch.device) else value
    if _short_name(operator) in _SOFTMAXES and host["half_to_float"]:
        host.update(self=host["self"].float(), half_to_float=False)
    if _short_name(operator).removesuffix("_backward_data") in _SOFTMAXES and "input_dtype" in host:
        host["input_dtype"] = host["grad_output"].dtype
    return host


def _call(operator: Any, arguments: Arguments) -> Any:
    try:
        return operator(**arguments)
    except NotImplementedError as error:
        raise scopes.give_up(f"PyTorch cannot run {operator.name()} on the CPU: {str(error).split('. ')[0]}") from None


def _written_offsets(operator: Any, host: Arguments) -> memory.Offsets | None:
    """None for all."""
    if _short_name(operator) == "_index_put_impl_":
        return memory.offsets_of(host["self"], tuple(slice(None) if i is None else i for i in host["indices"]))
    if _short_name(operator) in ("index_copy_", "index_fill_"):
        target = torch.atleast_1d(host["self"])
        return memory.offsets_of(target, (*[slice(None)] * (host["dim"] % target.dim()), host["index"]))
    if _short_name(operator) not in _SCATTERS:
        return None
    # An element is overwritten if it ends the same whatever it held.
    first, second = (_call(operator, {**host, "self": torch.full_like(host["self"], fill)}) for fill in (0, 1))
    return memory.offsets_of(host["self"], ((first == second) | (first != first),))


def _write_back(name: str, tensor: torch.Tensor, host: torch.Tensor, only: memory.Offsets | None) -> None:
    if not tensor.is_cuda:
        torch.cuda.current_stream().synchronize()
    elif host.shape == tensor.shape:
        memory.visit(name, tensor, writes=True, only=only)
    else:
        values = host.clone()
        memory.store(name, tensor.resize_(values.shape), values)


def _run_on_host(operator: Any, /, *positional: Any, **named: Any) -> Any:
    __tracebackhide__ = True
    schema, name = operator._schema, operator.name()
    given = {argument.name: value for argument, value in zip(schema.arguments, positional, strict=False)} | named
    host = _host_arguments(operator, given)
    result = _call(operator, host)

    originals = {}
    for argument in schema.arguments:
        if argument.is_write and given.get(argument.name) is not None:
            tensors, views = given[argument.name], host[argument.name]
            for tensor, view in zip(tensors, views, strict=True) if isinstance(views, list) else [(tensors, views)]:
                _write_back(name, tensor, view, _written_offsets(operator, host))
                originals[id(view)] = tensor
    if isinstance(result, bool | int | float | complex):
        torch.cuda.current_stream().synchronize()

    def on_device(values: torch.Tensor) -> torch.Tensor:
        if id(values) in originals:
            return originals[id(values)]
        if values.layout != torch.strided or values.is_quantized:
            raise scopes.give_up(f"{name} gives a sparse or quantized tensor")
        return memory.store(name, torch.empty_like(values, device="cuda", dtype=given.get("input_dtype")), values)

    return tree_map_only(torch.Tensor, on_device, result)


def _copy(target: torch.Tensor, source: torch.Tensor, non_blocking: bool = False) -> torch.Tensor:
    """A plain copy within the device leaves unwritten bits unwritten, as a kernel's would."""
    __tracebackhide__ = True
    first, second = ((t.device, t.dtype, t.shape, t.is_contiguous(), t.is_conj(), t.is_neg()) for t in (target, source))
    if first == second and target.is_contiguous():
        _native.copy_within(target.data_ptr(), source.data_ptr(), target.nbytes, memory.current_stream())
        scopes.raise_findings()
        return target
    _run_on_host(torch.ops.aten.copy_.default, target, source)
    if not source.is_cuda and not non_blocking:
        torch.cuda.current_stream().synchronize()
    return target


def _replacements() -> list[tuple[Any, Callable[..., Any], str]]:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    found: list[tuple[Any, Callable[..., Any], str]] = [(torch.ops.aten.copy_.default, _copy, "CUDA")]
    for name in torch._C._dispatch_get_registrations_for_dispatch_key("CUDA"):
        namespace, _, rest = name.partition("::")
        packet, _, overload = rest.partition(".")
        if namespace != "aten" or packet in _BOOKKEEPING:
            continue
        operator = getattr(getattr(torch.ops.aten, packet), overload or "default")
        if operator.is_view or torch.Tag.inplace_view in operator.tags:
            continue
        if has_kernel(name, "CompositeImplicitAutograd") and not has_kernel(name, "CPU"):
            found += [(operator, operator.decompose, key) for key in ("CUDA", "AutogradCUDA")]
        else:
            found.append((operator, functools.partial(_run_on_host, operator), "CUDA"))
    return found


def install() -> None:
    if _library:
        return
    if torch.version.cuda is None:
        raise scopes.NoVerdict(f"PyTorch {torch.__version__} was built without CUDA. Install PyPI's own build of it")
    _library.append(torch.library.Library("aten", "IMPL"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That a kernel is replaced.
        for operator, kernel, key in _replacements():
            _library[0].impl(operator, kernel, key)
    # These fused operators have no twin on the CPU. Without them, PyTorch composes each of others.
    torch.backends.cudnn.enabled = False
    torch.backends.cuda.enable_flash_sdp(False)
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.backends.cuda.enable_cudnn_sdp(False)
