"""run_guide.py PAGE SOURCE BUILD FOLDER checks the code blocks of a page.

`sh` blocks run in FOLDER, which looks like the repository's root. Each line of a `text` block must
be in the output of the commands before it. Any other block must be an excerpt of an example.
"""

import re
import subprocess
import sys
from pathlib import Path

page, source, build, folder = map(Path, sys.argv[1:])
folder.mkdir()
(folder / "examples").symlink_to(source / "examples")
(folder / "build").symlink_to(build)
examples = [path.read_bytes() for path in (source / "examples").rglob("*") if path.is_file()]

output = ""
for language, block in re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.M | re.S):
    if language == "sh":
        command = ["bash", "-eo", "pipefail", "-c", block]
        output = subprocess.check_output(command, cwd=folder, text=True)
    elif language == "text":
        for line in block.splitlines():
            assert line in output, f"expected {line!r} in:\n{output}"
    else:
        assert any(block.encode() in text for text in examples), f"no example holds:\n{block}"
    print("checked", language)
