"""Small Triton kernels that several tests share."""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["count"])
def double(source, target, count, BLOCK: tl.constexpr = 32):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + i, 2 * tl.load(source + i, i < count), i < count)


@triton.jit
def spin(counter):
    while tl.atomic_add(counter, 1) >= 0:
        pass
