"""The rows that time `tile-verify check` whole, as a user runs it."""

import contextlib
import json
import os
import pty
import re
import select
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
from row import Bench, Row

MIB = 2**20
MOST_SECONDS = 150
CAMPAIGN_CASES = 50_000
MODEL_ROWS = 14336  # Of each tensor, which makes the model just over 1 GiB.


@dataclass(frozen=True)
class Checked:
    seconds: float
    cases: int
    cells: int
    peak_bytes: int  # Resident, with the pages of any mapped file.
    showed_progress: bool


def peak_bytes(pid: int) -> int:
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) * 1024 if peak else 0


def check(bench: Bench, *arguments: str | Path) -> Checked:
    """Runs on two threads, with a terminal for its progress."""
    report = bench.scratch / "report.json"
    options = ["--backend", "host", "--threads", "2", "--time", str(MOST_SECONDS), "--json", str(report)]
    terminal, its_end = pty.openpty()
    shown, peak, start = b"", 0, time.monotonic()
    command = [bench.command, "check", *options, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=its_end, cwd=bench.scratch, text=True) as process:
        os.close(its_end)
        # The kernel's own count for a child starts from this process's peak, so it is read while the child runs.
        with contextlib.suppress(OSError):  # Reading a terminal that its writer has closed.
            while True:
                peak = max(peak, peak_bytes(process.pid))
                if select.select([terminal], [], [], 0.05)[0]:
                    shown += os.read(terminal, 4096)
        printed = process.communicate()[0]
    seconds = time.monotonic() - start
    os.close(terminal)
    if process.returncode != 0:
        raise RuntimeError(f"check ended with {process.returncode}:\n{printed}{shown.decode()[-500:]}")
    runs = json.loads(report.read_text())["runs"]
    cases, cells = (sum(run[key] for run in runs) for key in ("passed", "cells"))
    return Checked(seconds, cases, cells, peak, showed_progress=b"\r" in shown.replace(b"\r\n", b""))


def write_model(path: Path, rows: int) -> int:
    """Random blocks, three tensors of Q4_K to one of Q6_K. Returns the count of values."""
    columns = 4096
    kinds = ([gguf.GGMLQuantizationType.Q4_K] * 3 + [gguf.GGMLQuantizationType.Q6_K]) * 8
    shapes = [gguf.quant_shape_to_byte_shape((rows, columns), kind) for kind in kinds[:30]]
    writer = gguf.GGUFWriter(path, "llama")
    for i, shape in enumerate(shapes):
        writer.add_tensor_info(f"blk.{i}.ffn_up.weight", shape, np.dtype(np.uint8), shape[0] * shape[1], kinds[i])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    random = np.random.default_rng(1)
    for shape in shapes:
        # With the top two bits of each byte clear, no f16 scale is infinite or NaN.
        writer.write_tensor_data(random.integers(0, 256, shape, dtype=np.uint8) & np.uint8(0x3F))
    writer.close()
    return len(shapes) * rows * columns


def gguf_check(bench: Bench) -> Iterator[Row]:
    model = bench.scratch / "model.gguf"
    values = write_model(model, rows=4 if bench.is_quick else MODEL_ROWS)
    run = check(bench, model)
    work = f"`check` of a {model.stat().st_size / MIB:,.0f} MiB GGUF file on `host`, {values:,} values"
    share = "" if run.cells == values else f" for {run.cells / values:.0%} of it"
    progress = "progress shown" if run.showed_progress else "no progress shown"
    ours = f"{run.seconds:.0f} s{share}, {run.peak_bytes / MIB:.0f} MiB, {progress}"
    met = run.cells == values and run.seconds < 120 and run.peak_bytes <= 256 * MIB and run.showed_progress
    yield Row(work, ours, target="120 s, 256 MiB", met=met)


def campaign(bench: Bench) -> Iterator[Row]:
    run = check(bench, "--cases", str(100 if bench.is_quick else CAMPAIGN_CASES))
    rate, cells = run.cases / run.seconds, run.cells / run.cases
    ours = f"{rate:,.0f} cases/s, of {cells:,.0f} cells on average"
    yield Row("The default campaign on `host`", ours, target="10,000/s, 300 cells", met=rate >= 10_000 and cells >= 300)
