"""Prints the ptx backend's rows of the performance table, with NumPy and Triton: rows.py BUILD_FOLDER [--quick]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from interpreter import REPEATS, dequantize_int4, interpret, paged_gather, write_case

KERNELS = Path(__file__).resolve().parents[2] / "tests" / "data" / "kernels"
TUNED = ["paged_fp8", "paged_fp8_unpinned", "int4", "nvfp4"]
TARGET_RATE = 200e6
TARGET_RATIO = 10


def print_row(work: str, ours: str, peer: str = "", ratio: str = "", target: str = "", met: bool | None = None) -> None:
    verdict = {None: "", True: "met", False: "**missed**"}[met]
    print(f"| {work} | {ours} | {peer} | {ratio} | {target} | {verdict} |")


def best_runs(build: Path, cases: list[Path], is_quick: bool) -> dict[str, dict[str, Any]]:
    seconds, repeats = (0.001, 1) if is_quick else (0.2, REPEATS)
    options = ["--benchmark_format=json", f"--benchmark_min_time={seconds}", f"--benchmark_repetitions={repeats}"]
    text = subprocess.run([build / "bench/ptx/ptx_bench", *options, *cases], check=True, stdout=subprocess.PIPE).stdout
    runs = [run for run in json.loads(text)["benchmarks"] if run["run_type"] == "iteration"]
    for run in runs:
        if run.get("error_occurred"):
            sys.exit(f"{run['name']}: {run['error_message']}")
    return {run["name"]: run for run in sorted(runs, key=lambda run: -run["cpu_time"])}


def main(build: Path, scratch: Path, is_quick: bool) -> None:
    workloads = [make(np.random.default_rng(1)) for make in (paged_gather, dequantize_int4)]
    cases = [write_case(work, scratch) for work in workloads]
    runs = best_runs(build, [*cases, *(case for case in KERNELS.glob("*.json") if "defect" not in case.name)], is_quick)

    rates = sorted(run["instructions"] for run in runs.values())
    spread = f"{rates[0] / 1e6:,.0f} to {rates[-1] / 1e6:,.0f} M/s"
    work_done = f"`ptx`, thread-instructions on one core with all checks, over {len(rates)} kernels"
    print_row(work_done, spread, target=f"{TARGET_RATE / 1e6:.0f} M/s", met=rates[0] >= TARGET_RATE)

    for work, case in zip(workloads, cases, strict=True):
        theirs, output = interpret(work)
        np.save(scratch / "interpreted.npy", output)
        command = [build / "tile-verify", Path("compare"), case, scratch / "interpreted.npy"]
        subprocess.run(command, check=True, stdout=sys.stderr)
        ours = runs[work.name]["cpu_time"] / 1e3
        print_row(
            f"`ptx` against Triton's interpreter, `{work.name}`, {output.size:,} values",
            f"{ours * 1e3:.1f} ms",
            f"{theirs * 1e3:.0f} ms",
            f"{theirs / ours:.2f}x",
            f"{TARGET_RATIO:.1f}x",
            theirs / ours >= TARGET_RATIO,
        )

    for name in TUNED:
        print_row(f"the tuned kernel `{name}`, instructions a value, counted on `ptx`", f"{runs[name]['a_value']:.1f}")


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--quick"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder), is_quick=len(sys.argv) > 2)
