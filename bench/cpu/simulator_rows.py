"""The simulator beside PoCL, which compiles the same kernels and checks nothing, and Oclgrind, which checks them."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from row import Bench, Row, at_least, at_most

FOLDER = Path(__file__).resolve().parents[1] / "simulator"
POCL = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_MAX_PTHREAD_COUNT": "1", "PYOPENCL_NO_CACHE": "1"}
OCLGRIND = ["oclgrind", "--data-races", "--uniform-writes", "--uninitialized", "--num-threads", "1"]
MIB = 1 << 20


@dataclass(frozen=True)
class Work:
    title: str
    entry: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    inputs: Sequence[Any]
    output_values: int

    def arguments(self, bench: Bench) -> list[str]:
        files = [bench.scratch / f"{i}.bin" for i in range(len(self.inputs))]
        for array, file in zip(self.inputs, files, strict=True):
            array.tofile(file)
        shape = ["--grid", *self.grid, "--block", *self.block, "--output-bytes", 4 * self.output_values]
        return [str(word) for word in (self.entry, *files, *shape)]


def floats(count: int) -> Any:
    return np.random.default_rng(count).random(count, np.float32)


def works(is_quick: bool) -> list[Work]:
    rows, count = (1, 16) if is_quick else (16, 2048)
    random = np.random.default_rng(1)
    pool, table = floats(count * 1024).astype(np.float16), random.permutation(count // 16).astype(np.int32)
    weights = random.integers(0, 256, (count * 16, 144), np.uint8)
    weights[:, :4] = np.array([1, 0.25], np.float16).view(np.uint8)
    line = (count, 1, 1)
    return [
        Work("a tiled 256^3 f32 matmul", "matmul", (16, rows, 1), (16, 16, 1), [floats(1 << 16)] * 2, 4096 * rows),
        Work("a paged gather of f16", "gather", line, (128, 1, 1), [pool, table], count * 1024),
        Work("a Q4_K matrix-vector product", "q4_k_matvec", line, (64, 1, 1), [weights, floats(4096)], count),
        Work("a reduction", "reduce", line, (256, 1, 1), [floats(count * 4096)], count),
    ]


def copy_of(blocks: int) -> Work:
    return Work("", "copy", (blocks, 1, 1), (256, 1, 1), [floats(blocks * 1024)], blocks * 1024)


def simulate(bench: Bench, work: Work, *options: str) -> tuple[float, int]:
    """Its seconds, and the most memory that it held."""
    ptx = bench.scratch / "kernels.ptx"
    if not ptx.exists():
        subprocess.run(
            [os.environ.get("CUDACXX", "nvcc"), "-ptx", "-arch=sm_80", FOLDER / "kernels.cu", "-o", ptx], check=True
        )
    program = bench.build / "bench/simulator/simulator_bench"
    seconds, memory = subprocess.check_output([program, ptx, *work.arguments(bench), *options], text=True).split()
    return max(float(seconds), 1e-6), int(memory)


def both(bench: Bench, work: Work, wrapper: Sequence[str], repeats: int) -> tuple[float, float]:
    """Our seconds and the peer's, once their results agree."""
    mine, other = bench.scratch / "ours.bin", bench.scratch / "theirs.bin"
    ours, _ = simulate(bench, work, "--output", str(mine))
    script = [sys.executable, str(FOLDER / "opencl.py"), "--output", str(other), "--repeats", str(repeats)]
    theirs = float(subprocess.check_output([*wrapper, *script, *work.arguments(bench)], env=os.environ | POCL))
    if not np.allclose(np.fromfile(mine, np.float32), np.fromfile(other, np.float32), rtol=1e-4):
        raise RuntimeError(f"the peer gives another result for {work.title}")
    return ours, theirs


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f} ms"


def pocl(bench: Bench) -> Iterator[Row]:
    ratios = []
    for work in works(bench.is_quick):
        ours, theirs = both(bench, work, [], repeats=8)
        ratios.append(ours / theirs)
        row = at_most(f"Simulating {work.title}", milliseconds(ours), f"PoCL {milliseconds(theirs)}", ratios[-1], 5)
        yield row if work.entry == "matmul" else replace(row, target="", met=None)
    yield at_most("Geometric mean of those", "", "", statistics.geometric_mean(ratios), 5)


def oclgrind(bench: Bench) -> Iterator[Row]:
    """One row of the matmul's blocks, since all would take minutes. Oclgrind cannot run the gather's `freeze`."""
    work = works(is_quick=True)[0]
    ours, theirs = both(bench, work, OCLGRIND, repeats=1)
    peer = f"Oclgrind {milliseconds(theirs)}"
    yield Row(f"A sixteenth of {work.title}", milliseconds(ours), peer, theirs / ours, "1,000x", theirs >= 1e3 * ours)


def scaling(bench: Bench) -> Iterator[Row]:
    size = 1 if bench.is_quick else 1000

    def launching(launches: int) -> tuple[float, int]:
        return simulate(bench, copy_of(1), "--launches", str(launches))

    def beside(allocations: int) -> tuple[float, int]:
        return simulate(bench, copy_of(1), "--idle-allocations", str(allocations))

    for what, small, large in [
        ("blocks", simulate(bench, copy_of(size)), simulate(bench, copy_of(10 * size))),
        ("launches", launching(size), launching(10 * size)),
        ("live allocations", beside(10 * size), beside(100 * size)),
    ]:
        tenth = f"a tenth of them {milliseconds(small[0])}"
        yield at_most(f"Ten times the {what}", milliseconds(large[0]), tenth, large[0] / small[0], 11)
    copied = MIB if bench.is_quick else 256 * MIB
    _, memory = simulate(bench, copy_of(copied // 4096), "--repeats", "1")
    touched = f"{2 * copied // MIB} MiB touched"
    yield at_most(f"Memory for a copy of {copied // MIB} MiB", f"{memory // MIB} MiB", touched, memory / copied / 2, 2)


def cores(bench: Bench) -> Iterator[Row]:
    for work in works(bench.is_quick)[:3:2]:
        one, two = (simulate(bench, work, "--threads", threads, "--repeats", "9")[0] for threads in "12")
        yield at_least(f"Two cores: {work.title}", milliseconds(two), f"one {milliseconds(one)}", one / two, 1.7)
