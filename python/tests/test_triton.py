"""Triton's JIT on the simulated GPU, and what a fault says."""

import contextlib
import inspect
import json
import os
import signal
import threading
import time

import pytest
import torch
import triton
import triton.language as tl
from small_kernels import double, spin
from triton.backends.nvidia.compiler import CUDABackend
from triton.tools.tensor_descriptor import TensorDescriptor

import tile_verify
from tile_verify._gpu import triton_driver


def overrun():
    double[(1,)](torch.ones(8, device="cuda"), torch.empty(4, device="cuda"), 8)


def test_a_fault_names_both_lines_and_the_argument():
    with pytest.raises(tile_verify.KernelFault) as caught, tile_verify.simulate():
        overrun()
    (fault,) = caught.value.faults
    kernel_line = inspect.getsourcelines(double.fn)[1] + 3
    assert (fault.kind, fault.kernel, fault.buffer) == ("stray write", "double", "target")
    assert fault.source == f"small_kernels.py:{kernel_line}"
    assert f"{__file__}:{overrun.__code__.co_firstlineno + 1}" in str(caught.value)


def test_a_fault_that_is_caught_still_counts():
    with pytest.raises(tile_verify.KernelFault), tile_verify.simulate(), contextlib.suppress(Exception):
        overrun()


def test_an_allowance_covers_only_what_it_names(tmp_path):
    listed = tmp_path / "allow.json"
    listed.write_text(json.dumps({"version": 1, "allow": [{"kind": "stray write", "reason": "known"}]}))
    with tile_verify.simulate(allow=listed) as run:
        overrun()
    assert run.allowed()[0][1] == 4 and run.launches == {"double": 1}
    other = tile_verify.allow("stray write", kernel="another", reason="known")
    with pytest.raises(tile_verify.KernelFault), tile_verify.simulate(allow=other):
        overrun()
    with pytest.raises(tile_verify.BadInput, match="stray write"):
        tile_verify.allow("stray writes", reason="misspelled")


@triton.jit
def fill(target, BLOCK: tl.constexpr):
    tl.store(target + tl.arange(0, BLOCK), 1.0)


def test_every_autotune_configuration_runs_once():
    configurations = [triton.Config({"BLOCK": block}) for block in (8, 16, 32)]
    for _ in range(2):  # The second would find a saved choice.
        with tile_verify.simulate() as run:
            triton.autotune(configurations, key=[], cache_results=True)(fill)[(1,)](torch.empty(32, device="cuda"))
        assert run.launches == {"fill": 4}
    with pytest.raises(tile_verify.KernelFault, match="stray write"), tile_verify.simulate():
        triton.autotune(configurations, key=[])(fill)[(1,)](torch.empty(16, device="cuda"))


@triton.jit
def store_all(target, pair, half: tl.float16, wide: tl.float64, flag, absent, large, negative):
    values = (tl.load(pair[0]), pair[1], half, wide, flag, large, negative)
    for i in tl.static_range(7):
        tl.store(target + i, values[i].to(tl.float64))


def test_each_kind_of_argument_arrives():
    target = torch.empty(7, dtype=torch.float64, device="cuda")
    store_all[(1,)](target, (torch.tensor([3], device="cuda"), 0.5), 1.5, 0.1, True, None, 2**40 + 1, -7)
    assert target.tolist() == [3, 0.5, 1.5, 0.1, 1, 2**40 + 1, -7]


@triton.jit
def copy_tile(source, target):
    target.store([0, 0], source.load([16, 16]))


def test_tensor_descriptors_are_passed():
    source, target = torch.randn(24, 32, device="cuda"), torch.empty(16, 16, device="cuda")
    copy_tile[(1,)](*(TensorDescriptor.from_tensor(tensor, [16, 16]) for tensor in (source, target)))
    assert torch.equal(target[:8], source[16:, 16:]) and not target[8:].any()


@triton.jit
def add_neighbour(values, stride):
    i = tl.program_id(0) * 32 + tl.arange(0, 32)
    tl.store(values + i, tl.load(values + i) + tl.load(values + i + stride))


def test_warps_may_hold_copies_of_a_tile_in_place_but_programs_may_not_race():
    with tile_verify.simulate():
        add_neighbour[(2,)](torch.ones(96, device="cuda"), 0)
    with pytest.raises(tile_verify.KernelFault, match="global memory race"), tile_verify.simulate():
        add_neighbour[(2,)](torch.ones(96, device="cuda"), 32)


def test_a_cpu_tensor_is_refused_as_on_a_gpu():
    with pytest.raises(ValueError, match=r"\(source\).*cpu tensor"):
        double[(1,)](torch.ones(8), torch.empty(8, device="cuda"), 8)


def test_the_cache_keys_are_not_those_of_an_ordinary_run():
    assert CUDABackend(triton.runtime.driver.active.get_current_target()).hash().endswith("-tile-verify")


def test_an_unknown_release_is_no_verdict(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "4.0.0")
    monkeypatch.setattr(triton.runtime.driver, "_active", triton.runtime.driver.active)
    triton_driver.install()
    with pytest.raises(tile_verify.NoVerdict, match="Triton 4.0.0 is not supported"), tile_verify.simulate():
        overrun()


def test_a_launch_lets_other_threads_run_and_ends_on_ctrl_c():
    counter = torch.zeros(1, dtype=torch.int64, device="cuda")
    spin.warmup(counter, grid=(1,))
    has_ended = threading.Event()

    def interrupt():
        time.sleep(1)
        os.kill(os.getpid(), signal.SIGINT)
        if not has_ended.wait(60):
            os.abort()

    with pytest.raises(KeyboardInterrupt), tile_verify.simulate():
        threading.Thread(target=interrupt).start()
        spin[(1,)](counter)
    has_ended.set()
    assert counter.item() > 0
