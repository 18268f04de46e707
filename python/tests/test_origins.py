"""Where an element of a tensor came from."""

import pytest
import torch
from small_kernels import double

import tile_verify


def test_an_element_is_followed_through_two_launches():
    source = torch.arange(40.0, device="cuda")
    middle, target = torch.empty_like(source), torch.empty_like(source)
    with tile_verify.record_origins():
        double[(2,)](source, middle, 40)
        double[(2,)](middle, target, 40)
        text = tile_verify.origin_of(target, 35)
    assert "source byte 140 at small_kernels.py:" in text
    assert "= 70 at" in text and "= 140 at" in text
    assert "block (1, 0, 0) thread (3, 0, 0)" in text
    assert torch.equal(target, 4 * source)


def test_what_pytorch_writes_has_no_past():
    source = torch.arange(8.0, device="cuda")
    middle, target = torch.empty_like(source), torch.empty_like(source)
    with tile_verify.record_origins():
        double[(1,)](source, middle, 8)
        middle += 1
        double[(1,)](middle, target, 8)
        assert "by no kernel" in tile_verify.origin_of(middle, 2)
        assert "middle byte 8" in tile_verify.origin_of(target, 2)


def test_a_recorded_launch_is_still_checked_and_shows_its_address():
    with pytest.raises(tile_verify.KernelFault, match=r"address +(mul|mad|add)"), tile_verify.simulate():
        with tile_verify.record_origins():
            double[(1,)](torch.ones(8, device="cuda"), torch.empty(4, device="cuda"), 8)


def test_mistakes_are_refused():
    target = torch.ones(2, 2, device="cuda")
    with pytest.raises(tile_verify.BadInput, match="record_origins"):
        tile_verify.origin_of(target, 0, 0)
    with pytest.raises(tile_verify.BadInput, match="each of its axes"), tile_verify.record_origins():
        tile_verify.origin_of(target, 0)
