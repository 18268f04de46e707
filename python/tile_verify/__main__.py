"""The `tile-verify` command, which the wheel holds."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).with_name("bin") / "tile-verify", ["tile-verify", *sys.argv[1:]])


if __name__ == "__main__":
    main()
