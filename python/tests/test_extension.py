"""An extension that torch.utils.cpp_extension builds as it would for a GPU."""

from pathlib import Path

import pytest
import torch
from torch.utils.cpp_extension import load

import tile_verify


@pytest.fixture(scope="module")
def row_sums():
    sources = sorted(map(str, (Path(__file__).parent / "extension").iterdir()))
    load("tile_verify_example", sources, extra_cuda_cflags=["-lineinfo"], is_python_module=False)
    return torch.ops.example.row_sums


def test_a_right_extension_passes(row_sums):
    matrix = torch.arange(192.0, device="cuda").view(64, 3).T
    with tile_verify.simulate() as run:
        assert torch.equal(row_sums(matrix, 3, False), matrix.sum(1))
    assert run.launches == {"row_sums<false>": 1}


def test_a_planted_defect_fails_though_nothing_looks_at_the_result(row_sums):
    with pytest.raises(tile_verify.KernelFault, match=r"(?s)shared memory race.*row_sums.cu:.*test_extension.py:"):
        with tile_verify.simulate():
            row_sums(torch.ones(3, 64, device="cuda"), 3, True)


def test_a_fault_names_the_callers_variable(row_sums):
    two_rows = torch.ones(2, 64, device="cuda")
    with pytest.raises(tile_verify.KernelFault) as caught, tile_verify.simulate():
        row_sums(two_rows, 3, False)
    assert [(fault.kind, fault.buffer) for fault in caught.value.faults] == [("stray read", "two_rows")]
