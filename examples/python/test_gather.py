import triton
import triton.language as tl
from hypothesis import given, settings

from tile_verify.strategies import paged_batches


@triton.jit
def gather(pool, table, lens, out, columns):  # One block a token; pages of 16 tokens of 64 values.
    b, s, d = tl.program_id(0), tl.program_id(1), tl.arange(0, 64)
    row = tl.load(table + b * columns + s // 16).to(tl.int64) * 16 + s % 16
    tl.store(out + (b * tl.num_programs(1) + s) * 64 + d, tl.load(pool + row * 64 + d, s < tl.load(lens + b), 0))


@settings(deadline=None)
@given(paged_batches("vllm_nhd", heads=1, head_size=64, page_size=16, pages=[32, 2**22]))
def test_gather(case):
    t = case.tensors("cuda")
    gather[t.batch, t.max_len](t.pool, t.table, t.lens, t.output, t.columns)
    case.check(t.output)
