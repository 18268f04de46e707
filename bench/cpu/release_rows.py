"""The rows that set `check` beside itself: as it was released, and on a case that passes."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from row import Bench, Row, at_least, at_most

RELEASE = "peers/release"  # Under the build folder: its sources, and its build in their own.
FAMILIES = {"families/gather_fp8": 1000, "consumers/decode_attention": 200, "consumers/matvec_int4": 200}
WIDEN = """__global__ void widen(const signed char* codes, float* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = codes[i] + (i == WRONG_CELL);
}"""


def timed_check(bench: Bench, command: Path, file: Path, cases: int, status: int = 0) -> tuple[float, str]:
    """The best seconds of three on one thread, of which the first compiles, and the digest."""
    report = bench.scratch / "report.json"
    options = ["--backend", "ptx", "--threads", "1", "--cases", str(cases), "--json", str(report)]
    seconds = []
    for _ in range(3):
        start = time.monotonic()
        done = subprocess.run(
            [str(command), "check", str(file), *options], cwd=bench.scratch, capture_output=True, text=True
        )
        seconds.append(time.monotonic() - start)
        if done.returncode != status:
            raise RuntimeError(done.stdout + done.stderr)
    return min(seconds), json.loads(report.read_text())["runs"][0]["digest"]


def release(bench: Bench) -> Iterator[Row]:
    folder = bench.build / RELEASE
    for name, cases in FAMILIES.items():
        file, count = folder / "examples" / f"{name}.json", 3 if bench.is_quick else cases
        ours, digest = timed_check(bench, bench.command, file, count)
        theirs, released_digest = timed_check(bench, folder / "build/tile-verify", file, count)
        if digest != released_digest:
            raise RuntimeError(f"{name} has the digest {digest}, and had {released_digest}")
        work = f"{count:,} cases of `{file.stem}`, with the same digest"
        yield at_least(work, f"{ours:.2f} s", f"the release {theirs:.2f} s", theirs / ours, 3)


def shrinking(bench: Bench) -> Iterator[Row]:
    cells = 1280 if bench.is_quick else 128_000
    (bench.scratch / "widen.cu").write_text(WIDEN)
    seconds = []
    for status, wrong_cell in enumerate([-1, cells - 1]):
        kernel = {"source": "widen.cu", "flags": [f"-DWRONG_CELL={wrong_cell}"], "entry": "widen"}
        family = {
            "version": 1,
            "variables": {"n": {"min": cells, "max": cells}},
            "space": [["i", "n"]],
            "buffers": {"codes": {"role": "data"}},
            "operand": {"layout": "row_major", "buffer": "codes", "type": "i8"},
            "kernel": kernel | {"grid": ["n / 128"], "block": [128], "args": ["codes", "output"]},
        }
        (bench.scratch / "widen.json").write_text(json.dumps(family))
        seconds.append(timed_check(bench, bench.command, bench.scratch / "widen.json", 1, status)[0])
    passing, failing = seconds
    work = f"A failing case of {cells:,} cells that cannot shrink, with its explanation"
    yield at_most(work, f"{failing * 1e3:,.0f} ms", f"passing {passing * 1e3:,.0f} ms", failing / passing, 10)
