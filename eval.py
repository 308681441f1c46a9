"""The same as `dispatch-zoo eval`."""

import sys

from zoo.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["eval", *sys.argv[1:]]))
