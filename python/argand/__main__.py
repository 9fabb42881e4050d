"""`python -m argand`."""

import sys

from argand.cli import main

sys.exit(main())
