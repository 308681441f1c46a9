"""The same as `dispatch-zoo train`."""

import sys

from zoo.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
