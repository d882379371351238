"""`twinclust learn`."""

import os
from pathlib import Path

import click
from pygments import highlight
from pygments.formatters import TerminalFormatter
from pygments.lexers import get_lexer_for_filename

from twinclust import course
from twinclust.course import Exercise, Workspace, find_exercise
from twinclust.course.exercises import WEEKS, exercises_of
from twinclust.course.grading import is_gradebook
from twinclust.files import check_target
from twinclust.study import text

FOLDER = click.Path(file_okay=False, path_type=Path)
weeks_option = click.option(
    "--week",
    "weeks",
    type=click.IntRange(1, len(WEEKS)),
    multiple=True,
    help="Only this week. May be repeated.",
)


@click.group("learn")
def command() -> None:
    """A course in four weeks: write the algorithms, make one fast, and keep its bits.

    Begin with `twinclust learn start DIR`. An EXERCISE is a name, a number or a file.
    """


@command.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
def start(folder: Path) -> None:
    """Write the starter files into DIR. A file that is already there is kept."""
    written, everything = Workspace(folder).start(), exercises_of()
    kept = f", and kept the {len(everything) - len(written)} that were there" * (written != everything)
    click.echo(f"Wrote {len(written)} exercises in {folder}{kept}.")
    click.echo(f"Go into that folder, open {everything[0].file}, and run `twinclust learn check`.")


@command.command("list")
def list_exercises() -> None:
    """Name the exercises, and mark those that are done."""
    try:
        workspace = Workspace.around(Path())
    except ValueError:
        workspace = Workspace(Path())
    for week, title in WEEKS.items():
        click.echo(f"Week {week}: {title}")
        for each in exercises_of([week]):
            click.echo(f"  {'done' * workspace.is_done(each):4} {each.number:2} {each.name:13} {each.title}")


@command.command()
@click.argument("exercise", required=False)
@weeks_option
def check(exercise: str | None, weeks: tuple[int, ...]) -> None:
    """Check EXERCISE, or the next unfinished one.

    It goes on until one fails. The exit status is 1 until they all pass.
    """
    workspace = Workspace.around(Path())
    wanted = [find_exercise(exercise)] if exercise else exercises_of(weeks)
    for each in wanted:
        if not exercise and workspace.is_done(each):
            continue
        path = os.path.relpath(workspace.folder / each.file)
        click.secho(f"Exercise {each.number}: {each.title} ({path})", bold=True)
        marks = workspace.check(each)
        if exercise or not marks.passed or each.goal:
            click.echo(f"\n{marks}\n")
        if not marks.passed:
            click.secho(f"Not yet. The task is at the top of {path}.", fg="red")
            click.echo(f"{progress(workspace, weeks)} For a nudge, run `twinclust learn hint {each.name}`.")
            raise SystemExit(1)
        click.secho("Passed.\n", fg="green")
    click.echo(progress(workspace, weeks))


def progress(workspace: Workspace, weeks: tuple[int, ...]) -> str:
    exercises = exercises_of(weeks)
    return f"{sum(map(workspace.is_done, exercises))} of {len(exercises)} exercises are done."


def named_or_next(name: str | None) -> Exercise:
    if name:
        return find_exercise(name)
    workspace = Workspace.around(Path())
    if unfinished := [each for each in exercises_of() if not workspace.is_done(each)]:
        return unfinished[0]
    raise ValueError("every exercise is done: name the one that you mean")


@command.command()
@click.argument("exercise", required=False)
@click.option("--more", is_flag=True, help="Give every hint, and not just the first.")
def hint(exercise: str | None, more: bool) -> None:
    """Give a hint for EXERCISE, or for the next one."""
    found = named_or_next(exercise)
    shown = found.hints if more else found.hints[:1]
    further = f"hint {found.name} --more" if len(shown) < len(found.hints) else f"solution {found.name}"
    paragraphs = [
        f"Exercise {found.number}: {found.title}",
        *shown,
        f"Still stuck? `twinclust learn {further}`.",
    ]
    click.echo("\n\n".join(map(text.paragraph, paragraphs)))


@command.command()
@click.argument("exercise", required=False)
def solution(exercise: str | None) -> None:
    """Print the solution of EXERCISE, or of the next one."""
    path = named_or_next(exercise).solution_path
    source = path.read_text(encoding="utf-8")
    click.echo(highlight(source, get_lexer_for_filename(path.name), TerminalFormatter()), nl=False)


@command.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=FOLDER)
@weeks_option
@click.option("--csv", "path", type=click.Path(dir_okay=False, path_type=Path), help="Write every mark here.")
@click.option("--untimed", is_flag=True, help="Leave out the speed goals, as on a busy machine.")
@click.option("--force", is_flag=True, help="Replace a file that is not an earlier table of marks.")
def grade(
    folders: tuple[Path, ...], weeks: tuple[int, ...], path: Path | None, untimed: bool, force: bool
) -> None:
    """Mark each student's DIR, rule by rule. This runs their code with your rights."""
    if path:
        check_target(path, force=force, is_ours=is_gradebook)
    grades = course.grade(folders, weeks, timed=not untimed, progress=True)
    click.echo(grades)
    if path:
        grades.to_csv(path, force)
        click.echo(f"\nWrote {path}")


@command.command()
@click.option("--explain", is_flag=True, help="Say what each rung changed, what it bought, and why.")
def rungs(explain: bool) -> None:
    """Check and race eight k-means, from Python to SIMD."""
    race = course.race_rungs(progress=True)
    click.echo("\n\n".join(map(str, [*(race.texts() if explain else []), race])))
    raise SystemExit(int(not race.passed))
