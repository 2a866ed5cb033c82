"""Runs the project's command-line tools and the system's."""

import os
import subprocess
from pathlib import Path

BIN = Path(os.environ.get("POOLIR_BIN", Path(__file__).resolve().parents[3] / "build" / "bin"))


def run(*command, stdin=None):
    """The command's output. A failure raises, with the command's messages."""
    command = [str(word) for word in command]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{' '.join(command)} gave {done.returncode}:\n{done.stderr}"
    return done.stdout


def pool_compile(text, output, target, emit="obj", options=""):
    source = output.with_suffix(".mlir")
    source.write_text(text)
    flags = [f"--target={target}", f"--emit={emit}", f"--options={options}"]
    run(BIN / "pool-compile", source, *flags, "-o", output)
    return output
