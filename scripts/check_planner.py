"""Check that the planner's count and cost know nothing of strategies or kinds of pooling."""

import re
import sys
from pathlib import Path

SCHEDULE = Path(__file__).resolve().parent.parent / "lib" / "Schedule"
# These list, emit and pick plans. Every other file there, a new one too, may see only IR.
PLANNING = ("Candidates", "Ladder", "Remarks", "Schedule", "Search", "Steps", "Tiles", "Trial")
NAMES = re.compile(r"\b(Strategy|LaneAxis|Kind|Form|Plan(?:Attr)?|Problem|PoolSpec|PoolingOp)\b")


def main() -> None:
    faults = [
        f"lib/Schedule/{source.name}:{number}: expected no {name} in the count or the cost"
        for source in sorted(SCHEDULE.iterdir())
        if not source.name.startswith(PLANNING)
        for number, line in enumerate(source.read_text().splitlines(), 1)
        for name in NAMES.findall(line)
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
