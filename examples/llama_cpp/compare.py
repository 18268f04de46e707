"""Runs llama.cpp's CUDA backend under `tile-verify run`, and holds its results to those of its CPU backend."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

KNOWN_FAULTS = Path(__file__).with_name("known_faults.json")
QUESTION = "London is the capital of England, and the capital of France is"  # 13 tokens.
PROMPT = (  # 40 tokens.
    "The quick fox jumps over the dog. Water boils at one hundred degrees, and the Earth goes round the Sun once in a "
    f"year. {QUESTION}"
)
# The backends round activations to 8 bits in different ways. The logits of another prompt differ by about 1.
MOST_LOGIT_ERROR = 1e-2


@dataclass
class Setup:
    tile_verify: Path
    programs: Path
    model: Path
    flash_attention: str

    def run(self, program: str, on_gpu: bool, *words: str) -> str:
        """Also the CPU backend goes under `run`, since the program does not start without a driver."""
        gate = [str(self.tile_verify), "run", "--allow", str(KNOWN_FAULTS), "--"]
        common = ["-m", str(self.model), "-fa", self.flash_attention, "-c", "256", "-t", "1", "--no-warmup"]
        device = ["-ngl", "99"] if on_gpu else ["-dev", "none"]
        command = [*gate, str(self.programs / program), *common, *device, *words]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        verdict = done.stderr.splitlines()[-1]
        if not (done.returncode == 0 if on_gpu else "no kernel was launched" in verdict):
            sys.exit(done.stderr)
        if on_gpu:
            print(*(line for line in done.stderr.splitlines() if line.startswith("ALLOWED")), verdict, sep="\n")
        return done.stdout

    def text(self, on_gpu: bool) -> str:
        words = ["-p", PROMPT, "-n", "8", "--temp", "0", "-no-cnv", "--no-display-prompt"]
        return self.run("llama-completion", on_gpu, *words).rstrip("\n")

    def logits(self, prompt: str, on_gpu: bool) -> npt.NDArray[np.float32]:
        """In batches of 12 tokens and a smaller one, which take different kernels."""
        with tempfile.TemporaryDirectory() as folder:
            self.run("llama-debug", on_gpu, "-p", prompt, "-ub", "12", "--save-logits", "--logits-output-dir", folder)
            return np.fromfile(Path(folder) / f"llamacpp-{self.model.stem}.bin", np.float32)


def close_logits(setup: Setup, prompt: str = QUESTION) -> bool:
    wanted, got = setup.logits(prompt, on_gpu=False), setup.logits(prompt, on_gpu=True)
    error = float(np.mean((got - wanted) ** 2) / np.var(wanted))
    print(f"the logits' mean squared error is {error:.1e} of their variance")
    return error < MOST_LOGIT_ERROR


def same_text(setup: Setup) -> bool:
    """Rounding decides a near tie, so the texts may part where the logits agree."""
    wanted, got = setup.text(on_gpu=False), setup.text(on_gpu=True)
    print(f"CPU {wanted!r}, CUDA {got!r}")
    return wanted != "" and (
        got == wanted or close_logits(setup, PROMPT + os.path.commonprefix([wanted, got]).rstrip())
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tile_verify", type=Path)
    parser.add_argument("programs", type=Path, help="llama.cpp's bin folder")
    parser.add_argument("model", type=Path)
    parser.add_argument("flash_attention", choices=["on", "off"])
    parser.add_argument("--logits", action="store_true", help="compare one token's logits, in place of 8 tokens")
    options = parser.parse_args()
    print(f"{options.model.name}, flash attention {options.flash_attention}", flush=True)
    setup = Setup(options.tile_verify, options.programs, options.model, options.flash_attention)
    return int(not (close_logits if options.logits else same_text)(setup))


if __name__ == "__main__":
    sys.exit(main())
