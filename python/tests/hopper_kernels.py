"""Matmul and flash attention as Triton's users write them. As a program, it times the second for scripts/bench."""

import os
import sys
import time

if __name__ == "__main__" and os.environ["TRITON_INTERPRET"] == "0":
    import tile_verify

    tile_verify.use_simulated_gpu("sm_80")

import torch
import triton
import triton.language as tl


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr, SPECIALIZE: tl.constexpr):
    """b is [n, k]. Each matrix is a pointer, or a tensor descriptor that the host made."""
    if not isinstance(a, tl.tensor_descriptor):
        a = tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, 64])
        b = tl.make_tensor_descriptor(b, [n, k], [k, 1], [TILE, 64])
        c = tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE])
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in tl.range(0, k, 64, warp_specialize=SPECIALIZE):
        total = tl.dot(a.load([row, start]), b.load([column, start]).T, total)
    c.store([row, column], total.to(tl.float16))


@triton.jit
def flash_attention(q, k, v, out, tokens, ROWS: tl.constexpr = 64, SPECIALIZE: tl.constexpr = False):
    """One head of 64 values. The descriptors are made on the device."""
    queries = tl.make_tensor_descriptor(q, [tokens, 64], [64, 1], [ROWS, 64])
    keys = tl.make_tensor_descriptor(k, [tokens, 64], [64, 1], [64, 64])
    values = tl.make_tensor_descriptor(v, [tokens, 64], [64, 1], [64, 64])
    results = tl.make_tensor_descriptor(out, [tokens, 64], [64, 1], [ROWS, 64])
    query = queries.load([tl.program_id(0) * ROWS, 0])
    top, weight = tl.full([ROWS], -float("inf"), tl.float32), tl.zeros([ROWS], tl.float32)
    total = tl.zeros([ROWS, 64], tl.float32)
    for start in tl.range(0, tokens, 64, warp_specialize=SPECIALIZE):
        scores = tl.dot(query, keys.load([start, 0]).T) * 0.125
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        total = tl.dot(weights.to(tl.float16), values.load([start, 0]), total * fade[:, None])
        top, weight = new_top, weight * fade + tl.sum(weights, 1)
    results.store([tl.program_id(0) * ROWS, 0], (total / weight[:, None]).to(tl.float16))


def make_room_for_descriptors(device="cuda"):
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device=device))


def attend(tokens, device="cuda", rows=64, **options):
    """Returns the seconds of the launch, once its result is known to be right."""
    make_room_for_descriptors(device)
    q, k, v, out = (torch.randn(tokens, 64, device=device).half() for _ in range(4))
    start = time.monotonic()
    flash_attention[(tokens // rows,)](q, k, v, out, tokens, rows, **options)
    seconds = time.monotonic() - start
    torch.testing.assert_close(out.float(), (q.float() @ k.float().T / 8).softmax(1) @ v.float(), atol=2e-3, rtol=0)
    return seconds


if __name__ == "__main__":
    print(min(attend(int(sys.argv[1]), "cpu" if os.environ["TRITON_INTERPRET"] == "1" else "cuda") for _ in range(3)))
