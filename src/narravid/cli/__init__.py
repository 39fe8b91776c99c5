"""The command line. Each command parses, makes one library call, and shows the result."""

import sys


def main(arguments: list[str] | None = None) -> None:
    """Run these arguments, or else the process's own, and exit."""
    try:
        # Imports take long enough to be interrupted.
        from narravid.cli.interrupts import noticing_ctrl_c

        with noticing_ctrl_c():
            from narravid.cli.running import run

            status = run(arguments)
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to continue.", file=sys.stderr)
        status = 130  # as a shell reports SIGINT
    sys.exit(status)
