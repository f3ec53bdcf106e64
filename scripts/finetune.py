"""`accelerate launch scripts/finetune.py --lang am`: the same program as `fnd train`."""

import sys

from fnd_transformers.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
