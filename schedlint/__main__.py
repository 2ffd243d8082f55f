"""`python -m schedlint`."""

import sys

from schedlint.cli import main

sys.exit(main())
