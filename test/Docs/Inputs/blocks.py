"""blocks.py LANGUAGE FILE...: print the fenced code blocks in that language.

MLIR blocks are separated as `--split-input-file` expects. Finding none is an error.
"""

import re
import sys
from pathlib import Path

language, *files = sys.argv[1:]
fence = re.compile(rf"^ *```{language}\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
blocks = [block for file in files for block in fence.findall(Path(file).read_text("utf-8"))]
if not blocks:
    sys.exit(f"error: expected a {language} block in {', '.join(files)}, found none")
print(("// -----\n" if language == "mlir" else "").join(blocks), end="")
