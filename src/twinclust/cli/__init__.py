"""The `twinclust` command. Each subcommand is `command` in the module of its name, loaded on use."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

# The summaries stand here so that `twinclust --help` imports none of the modules.
COMMANDS = {
    "cluster": "Find segments in a table; write their labels and a report.",
    "assign": "Put new rows in saved segments.",
    "compare": "Time both twins and check that they return the same bits.",
    "profile": "Show where the time goes, and what each technique gains.",
    "show": "Read the two twins side by side.",
    "trace": "Write a page that plays the reference, line by line.",
    "learn": "Take a course: write the algorithms, then make one fast.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        """Report bad input, an unusable file or a missing extra in one line, with no traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when a pager closes
        except (ValueError, OSError, ImportError, MemoryError) as error:
            raise click.ClickException(" ".join(str(error).split()) or "out of memory") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="twinclust")
def main() -> None:
    """Clustering written twice: a reference to read and a fast twin to run, with the same bits from both."""
    if isinstance(sys.stdout, TextIOWrapper):
        # Windows would give a pipe or a file its old code page, which lacks Σ, − and most of users' names.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
