import torch
import triton
import triton.language as tl


@triton.jit
def gather(pool, table, out, length):  # Pages of 16 values.
    s = tl.arange(0, 64)
    page = tl.load(table + s // 16)
    tl.store(out + s, tl.load(pool + page * 16 + s % 16, s < length), s < length)


def test_gather():
    pool, table = torch.randn(6, 16, device="cuda"), torch.tensor([4, 0, 2], device="cuda")
    out = torch.empty(40, device="cuda")
    gather[(1,)](pool, table, out, 40)
    assert torch.equal(out, pool[table].flatten()[:40])
