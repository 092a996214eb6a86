"""The command line."""

import argparse
import sys

from .commands import audition, report, simulate, tune
from .errors import FlockError
from .memory import running_out_explained
from .version import VERSION


def main() -> int:
    # A path or a flock's name may hold letters that this terminal or pipe cannot.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    parser = argparse.ArgumentParser(prog="flock", description="Flies, measures and tunes flocks outside Blender.")
    parser.add_argument("--version", action="version", version=f"flock {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    for module in (simulate, report, tune, audition):
        command = commands.add_parser(module.__name__.rpartition(".")[2], help=module.__doc__)
        command.set_defaults(run=module.run)
        module.declare(command)
    arguments = parser.parse_args()
    try:
        with running_out_explained():
            arguments.run(arguments)
    except FlockError as error:
        print(f"flock: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("flock: cancelled; nothing was written", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
