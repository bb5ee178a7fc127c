"""Runs the command line."""

import sys

from depot.cli.main import main

sys.exit(main(sys.argv[1:]))
