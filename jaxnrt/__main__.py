"""`python -m jaxnrt` is the `jaxnrt` command."""

import sys

from jaxnrt.cli import main

sys.exit(main())
