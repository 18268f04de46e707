"""The strategies, held to references in plain PyTorch and NumPy."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from hypothesis import find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

import tile_verify
from tile_verify import strategies

LAYOUTS = ["vllm_nhd", "vllm_hnd", "flashinfer_nhd", "flashinfer_hnd", "sglang"]


def tokens(t, pool, layout, b):
    """[length, heads, head_size] of one sequence."""
    length = int(t.lens[b])
    first = int(t.indptr[b]) if layout.startswith("flashinfer") else b * t.columns
    pages = pool[t.table.flatten()[first:][: -(-length // t.page_size)]]
    if layout.endswith("hnd"):
        pages = pages.transpose(1, 2)
    elif layout == "vllm_old_k":
        pages = pages.permute(0, 3, 1, 2, 4)
    elif layout == "vllm_old_v":
        pages = pages.permute(0, 3, 1, 2)
    return pages.reshape(len(pages) * t.page_size, -1, t.head_size)[:length]


def attention(t, layout, lost=0):
    rows = []
    for b in range(t.batch):
        layouts = ("vllm_old_k", "vllm_old_v") if layout == "vllm_old" else (layout, layout)
        k, v = (
            tokens(t, *each, b).float().repeat_interleave(t.group, 1) for each in zip((t.k, t.v), layouts, strict=True)
        )
        q = t.q[t.query_starts[b] : t.query_starts[b + 1]].float()
        seen = torch.ones(len(q), len(k), dtype=torch.bool).tril(len(k) - len(q))
        seen[:, 16 : 16 + lost] = False
        scores = (torch.einsum("thd,shd->hts", q, k) / t.head_size**0.5).masked_fill(~seen, -torch.inf)
        rows.append(torch.einsum("hts,shd->thd", scores.softmax(-1), v))
    return torch.cat(rows).to(t.q.dtype)


@pytest.mark.parametrize("layout", [*LAYOUTS, "vllm_old_k", "vllm_old_v"])
@given(data=st.data())
def test_a_gather_in_pytorch_passes(layout, data):
    case = data.draw(strategies.paged_batches(layout, dtype=torch.bfloat16))
    t = case.tensors("cpu")
    t.output.zero_()
    for b in range(t.batch):
        t.output[b, : t.lens[b]] = tokens(t, t.pool, layout, b)
    case.check(t.output)


@pytest.mark.parametrize("queries", [None, 5])
@pytest.mark.parametrize("layout", [*LAYOUTS, "vllm_old"])
@given(data=st.data())
def test_attention_in_pytorch_passes(layout, queries, data):
    case = data.draw(strategies.paged_attention(layout, queries=queries))
    case.check(attention(case.tensors("cpu"), layout))


def test_a_lost_token_shrinks_to_the_shortest_sequence_that_has_it():
    def fails(case):
        try:
            case.check(attention(case.tensors("cpu"), "vllm_nhd", lost=1))
        except tile_verify.WrongValues as error:
            return "token 16" in str(error)
        return False

    smallest = find(strategies.paged_attention(), fails, settings=settings(max_examples=200))
    assert (smallest.arrays().lens.tolist(), smallest.variables["heads"]) == ([17], 1)


def test_batches_reach_page_edges_shuffled_tables_and_nan():
    def is_hard(case):
        t = case.arrays()
        return t.max_len % 16 == 0 and (np.diff(t.table[0]) < 0).any() and np.isnan(t.pool).all((1, 2, 3)).any()

    find(strategies.paged_batches(), is_hard, settings=settings(max_examples=200, phases=["generate"]))


@triton.jit
def gather_with_narrow_offsets(pool, table, out):
    s, d = tl.program_id(0), tl.arange(0, 64)
    tl.store(out + s * 64 + d, tl.load(pool + (tl.load(table + s // 16) * 16 + s % 16) * 64 + d))


def test_a_pool_past_2_to_the_31_shows_a_32_bit_offset():
    @given(strategies.paged_batches(batch=1, heads=1, pages=2**22))
    def check(case):
        t = case.tensors()
        gather_with_narrow_offsets[(t.max_len,)](t.pool, t.table, t.output)
        case.check(t.output)

    with pytest.raises(tile_verify.KernelFault, match=r"(?s)stray read.*pool"), tile_verify.simulate():
        check()


@pytest.mark.parametrize("name", tile_verify.formats())
@settings(max_examples=2)
@given(data=st.data())
def test_drawn_weights_of_each_format_decode(name, data):
    options = {"group": 64} if name == "grouped" else {}
    case = data.draw(strategies.quantized_weights(name, **options))
    t = case.arrays()
    parts = {key: value for key, value in vars(t).items() if key in tile_verify._native.format_parts(name)}
    case.check(tile_verify.decode(name, t.w, t.output.shape, **parts, **options))


@given(strategies.matmuls("q4_0"))
def test_a_matmul_passes_and_the_reference_is_numpys(case):
    t = case.arrays()
    product = t.x.astype(np.float64) @ tile_verify.decode("q4_0", t.w, (t.n, t.k)).T
    np.testing.assert_allclose(case.expected(), product, rtol=1e-12, atol=1e-9)
    case.check(product.astype(np.float16))
    with pytest.raises(tile_verify.WrongValues):
        case.check((product + 2 * case.bound() + np.abs(product) / 64 + 1).astype(np.float16))


INT8_ROWS = {
    "variables": {"n": {"min": 1, "max": 4}},
    "space": [["n", "n"], ["k", 32]],
    "buffers": {"x": {"role": "data", "values": "finite"}},
    "operand": {"format": "f16", "buffer": "x"},
    "output": {"format": "grouped", "type": "i8", "group": 32},
}


def quantize_rows(case, rounding):
    x = case.tensors("cpu").x.float()
    scales = x.abs().amax(1, keepdim=True) / 127
    case.check(rounding(x / scales).nan_to_num().to(torch.int8), scales)


@given(strategies.cases(INT8_ROWS))
def test_a_quantizer_is_held_to_its_recipe(case):
    quantize_rows(case, torch.round)
    case.check(case.expected(), case.expected("scales"))


def test_a_quantizer_that_truncates_fails():
    with pytest.raises(tile_verify.WrongValues):
        given(strategies.cases(INT8_ROWS))(lambda case: quantize_rows(case, torch.trunc))()


@given(st.data())
def test_several_outputs_need_no_kernel(data):
    outputs = {name: {"operand": {"format": "f32", "buffer": name + "_in"}} for name in "kv"}
    family = {"space": [["i", 8]], "buffers": {name + "_in": {"role": "data"} for name in "kv"}, "outputs": outputs}
    case = data.draw(strategies.cases(family))
    t = case.arrays()
    case.check(t.k_in, t.v_in)
    with pytest.raises(tile_verify.WrongValues):
        case.check(t.k_in, t.v)


def test_a_draw_that_judges_nothing_is_discarded_unless_all_do():
    def check_lengths(lengths):
        operand = {"format": "f32", "buffer": "x", "window": [{"axis": "i", "until": "length"}]}
        family = {"variables": {"length": lengths}, "space": [["i", 4]], "buffers": {"x": {"role": "data"}}}
        drawn = strategies.cases({**family, "operand": operand, "output": {"masked": "untouched"}})
        given(drawn)(lambda case: case.check(case.expected()))()

    check_lengths([0, 2])
    with pytest.raises(Unsatisfiable):
        check_lengths([0])
