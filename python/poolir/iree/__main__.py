"""python -m poolir.iree HOST OBJECT prints the input for iree-compile."""

import argparse
import sys
from pathlib import Path

from poolir.iree._dispatch import link_kernels


def main() -> None:
    parser = argparse.ArgumentParser("python -m poolir.iree", description=link_kernels.__doc__)
    parser.add_argument("host", type=Path, help="the --host-module of pool-compile --kernels")
    parser.add_argument("object", type=Path, help="the object that it wrote")
    arguments = parser.parse_args()
    try:
        text = link_kernels(arguments.host.read_text("utf-8"), arguments.object.read_bytes())
        print(text, end="", flush=True)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
