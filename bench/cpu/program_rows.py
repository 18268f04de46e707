"""The rows of other projects' programs on the simulated GPU, on one thread, beside their own ways to use a CPU."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from row import Bench, Row, at_least, at_most

ROOT = Path(__file__).resolve().parents[2]


def token(bench: Bench) -> Iterator[Row]:
    folder = bench.build / "llama-cpp"
    gate = [bench.command, "run", "--threads", "1", "--allow", ROOT / "examples/llama_cpp/known_faults.json", "--"]
    program = [folder / "env/bin/llama-completion", "-m", folder / "whole-Q8_0.gguf", "-c", "256", "-t", "1"]
    work = ["-p", "Paris", "-n", "2" if bench.is_quick else "9", "--temp", "0", "-no-cnv", "--no-warmup"]

    def seconds(*device: str) -> float:
        command = [str(word) for word in (*gate, *program, *work, *device)]
        said = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stderr
        found = re.search(r":\s+eval time.*\(\s*([0-9.]+) ms per token", said)
        if found is None:
            raise RuntimeError(said[-2000:])
        return float(found[1]) / 1e3

    ours, theirs = seconds("-ngl", "99"), seconds("-dev", "none")
    peer = f"its CPU backend {theirs * 1e3:.0f} ms"
    yield at_most("A token of SmolLM2-135M Q8_0 under `run`", f"{ours:.2f} s", peer, ours / theirs, 40)


def attention(bench: Bench) -> Iterator[Row]:
    tokens = 64 if bench.is_quick else 1024
    command = [f"{bench.build}/python_tests/bin/python", f"{ROOT}/python/tests/hopper_kernels.py", str(tokens)]
    alone = os.environ | {"PYTHONPATH": str(bench.build / "python_package")}
    alone |= dict.fromkeys(["TILE_VERIFY_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    ours, theirs = (float(subprocess.check_output(command, env=alone | {"TRITON_INTERPRET": on})) for on in "01")
    work = f"Triton's flash attention with `mma`, {tokens:,} tokens"
    yield at_least(work, f"{ours:.2f} s", f"its interpreter {theirs:.2f} s", theirs / ours, 1)
