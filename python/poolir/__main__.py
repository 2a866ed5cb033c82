"""`python -m poolir` is the command `poolir`."""

import sys

from poolir._command import main

sys.exit(main())
