"""`python scripts/push_to_hub.py runs/am org/name`: the same program as `fnd push`."""

import sys

from fnd_transformers.cli import main

if __name__ == "__main__":
    main(["push", *sys.argv[1:]])
