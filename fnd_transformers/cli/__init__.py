"""The `fnd` command. Heavy imports wait until a command needs them."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from fnd_transformers.cli import commands, learning, shipping
from fnd_transformers.errors import UserError

app = App(
    name="fnd",
    help="Train, compare and explain fake-news detectors for Amharic, Urdu, English and Nigerian news.",
    default_parameter=Parameter(negative=(), show_default=False),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
for command in (*learning.COMMANDS, *commands.COMMANDS, *shipping.COMMANDS):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> None:
    # Python's last collection would walk every object of torch and transformers, for a second or more.
    atexit.register(gc.freeze)
    # Windows would otherwise write Amharic and Urdu to a pipe in its own code page, and fail.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(
            sys.argv[1:] if arguments is None else arguments,
            exit_on_error=False,
            print_error=False,
        )
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, CycloptsError, OSError) as error:
        print(f"fnd: {' '.join(str(error).split())}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
