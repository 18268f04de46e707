"""The rows that time the oracle alone, through oracle_bench."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from row import Bench, Row, at_least, millions

PAGE_SIZE, HEADS, HEAD_DIM = 16, 8, 128
SCALE = 0.3


def results(bench: Bench, prefix: str, *case_files: Path) -> list[dict[str, Any]]:
    program = bench.build / "bench" / "cpu" / "oracle_bench"
    options = [f"--benchmark_filter=^{prefix}/", "--benchmark_format=json"]
    found: list[dict[str, Any]] = json.loads(subprocess.check_output([program, *options, *case_files]))["benchmarks"]
    for result in found:
        if result.get("error_occurred"):
            raise RuntimeError(f"{result['name']}: {result['error_message']}")
    return found


def ggml(bench: Bench) -> Iterator[Row]:
    found = results(bench, "ggml")
    for result in found:
        _, name, values, _ = result["name"].split("/")
        work = f"{name.upper()} to f32, {int(values):,} values"
        yield at_least(work, millions(result["first"]), f"ggml {millions(result['second'])}", result["ratio"], 1)
    mean = statistics.geometric_mean(result["ratio"] for result in found)
    yield at_least("Geometric mean of those", "", "", mean, 1.5)


def threads(bench: Bench) -> Iterator[Row]:
    [result] = results(bench, "threads")
    work = "Two threads: Q4_K to bf16, 4,194,304 values"
    yield at_least(work, millions(result["first"]), f"one thread {millions(result['second'])}", result["ratio"], 1.7)


def cells(bench: Bench) -> Iterator[Row]:
    [result] = results(bench, "cells")
    small, large = 2**24 / result["first"], 10 * 2**24 / result["second"]
    ratio = 10 * result["ratio"]
    work = "Ten times the cells: Q4_K to f32, 167,772,160 values"
    yield Row(work, f"{large * 1e3:.1f} ms", f"a tenth of them {small * 1e3:.1f} ms", ratio, "at most 11x", ratio <= 11)


def generated(bench: Bench) -> Iterator[Row]:
    [result] = results(bench, "generated")
    work = f"A generated case, of {result['cells']:,.0f} cells on average"
    yield Row(work, f"{1e6 / result['first']:.0f} µs", f"the model {1e6 / result['second']:.0f} µs", result["ratio"])


def median_seconds(work: Callable[[], object]) -> float:
    def seconds() -> float:
        start = time.thread_time()
        work()
        return time.thread_time() - start

    return statistics.median(seconds() for _ in range(11))


def save_paged_case(
    folder: Path, pool: NDArray[np.uint8], table: NDArray[np.int32], lengths: NDArray[np.int32]
) -> Path:
    arrays: dict[str, NDArray[Any]] = {"pool": pool, "table": table, "lengths": lengths}
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    case = {
        "version": 1,
        "space": [["b", len(table)], ["s", table.shape[1] * PAGE_SIZE], ["h", HEADS], ["d", HEAD_DIM]],
        "buffers": {name: {"file": f"{name}.npy"} for name in arrays},
        "operand": {"layout": "vllm_nhd", "pages": len(pool), "page_size": PAGE_SIZE}
        | {"buffer": "pool", "type": "e4m3", "scales": [SCALE], "table": "table", "lengths": "lengths"},
    }
    file = folder / "paged.json"
    file.write_text(json.dumps(case))
    return file


def paged_fp8_row(bench: Bench, sequences: int, positions: int) -> Row:
    random = np.random.default_rng(1)
    pages = sequences * positions // PAGE_SIZE
    pool = random.normal(size=(pages, PAGE_SIZE, HEADS, HEAD_DIM)).astype(ml_dtypes.float8_e4m3fn)
    table = random.permutation(pages).astype(np.int32).reshape(sequences, -1)
    # Nearly full, since NumPy's gather converts the masked values too.
    lengths = random.integers(positions * 15 // 16, positions, sequences, dtype=np.int32, endpoint=True)
    values = np.empty((sequences, positions, HEADS, HEAD_DIM), np.float32)

    def by_numpy() -> None:
        values[...] = pool[table].reshape(values.shape)
        np.multiply(values, np.float32(SCALE), out=values)
        for sequence, length in zip(values, lengths, strict=True):
            sequence[length:] = 0

    case = save_paged_case(bench.scratch, pool.view(np.uint8), table, lengths)
    [result] = results(bench, "file", case)
    ours, peer = result["first"], values.size / median_seconds(by_numpy)
    expected = bench.scratch / "expected.npy"
    subprocess.run([bench.command, "expect", case, "-o", expected], check=True, stdout=subprocess.DEVNULL)
    if np.load(expected).tobytes() != values.tobytes():
        raise RuntimeError("NumPy's values are not the oracle's")
    work = f"Paged fp8 to f32 with lengths, {values.size:,} values"
    return at_least(work, millions(ours), f"NumPy {millions(peer)}", ours / peer, 15)


def paged_fp8(bench: Bench) -> Iterator[Row]:
    yield paged_fp8_row(bench, sequences=2, positions=64)
    if not bench.is_quick:
        yield paged_fp8_row(bench, sequences=16, positions=1024)
