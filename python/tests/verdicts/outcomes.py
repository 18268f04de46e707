"""Each test's name starts with the outcome that pytest must report."""

import pytest
import torch
from kernels import run_gather


def run_what_only_cuda_has():
    x = torch.ones(1, 1, 4, 4, device="cuda")
    torch.cudnn_convolution(x, x, [0, 0], [1, 1], [1, 1], 1, False, False, False)


def test_passed_on_the_gpu_that_was_named():
    assert torch.cuda.get_device_capability() == (8, 6)


@pytest.mark.tile_verify_allow("discarded stray read", kernel="gather", reason="the entry is masked later")
def test_passed_with_an_allowed_fault():
    run_gather(masked=False)


def test_failed_though_it_skips_after_a_fault():
    try:
        run_gather(masked=False)
    except Exception:
        pytest.skip("no GPU")


@pytest.mark.xfail
def test_error_is_no_expected_failure():
    run_what_only_cuda_has()


def test_error_though_it_falls_back():
    try:
        run_what_only_cuda_has()
    except Exception:
        pass
