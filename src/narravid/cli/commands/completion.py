"""`completion`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from narravid.cli.app import app

Shell = Literal["bash", "zsh", "fish"]


@app.command(sort_key=90)
def completion(shell: Annotated[Shell, Parameter(help="The shell that you use.")], /) -> None:
    """Print a script that makes Tab complete commands, flags and paths.

    In bash, add this line to ~/.bashrc: eval "$(narravid completion bash)"
    """
    print(app.generate_completion(shell=shell))
    if shell == "zsh":  # whose script only defines a function
        print("compdef _cyclopts_narravid narravid")
