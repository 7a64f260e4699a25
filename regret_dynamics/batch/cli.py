"""The command line. Heavy imports wait until a command needs them, so that --help answers at once."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

FAILED, REFUSED, INTERRUPTED = 1, 2, 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="regret-dynamics")
def main() -> None:
    """Run the notebooks on the regret of online clustering, or copy them out to work on."""


@main.command()
@click.argument("notebooks", nargs=-1, metavar="[NOTEBOOK]...")
@click.option(
    "--out", default="results", type=Path, metavar="DIR", help="Where results go. Default: results."
)
@click.option(
    "-p", "fixed", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a parameter. Repeatable."
)
@click.option("--grid", nargs=2, multiple=True, metavar="NAME V1,V2", help="Run each value. Repeatable.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Notebooks at a time. Default: 1, or as many as the cluster takes.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@click.option("--force", is_flag=True, help="Run even what is up to date.")
def run(
    notebooks: Sequence[str],
    out: Path,
    fixed: Sequence[tuple[str, str]],
    grid: Sequence[tuple[str, str]],
    jobs: int | None,
    scheduler: str | None,
    force: bool,
) -> None:
    """Run notebooks and print their verdicts.

    NOTEBOOK is a number (04) or a path; none means all. A parameter goes to the notebooks that have it.
    Results that are up to date are kept, so the same command resumes an interrupted run.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _one_line_errors():
        from regret_dynamics.batch.notebooks import select
        from regret_dynamics.batch.plan import plan

        planned = plan(select(notebooks), fixed, grid)

        from regret_dynamics.batch.console import format_verdicts
        from regret_dynamics.batch.results import failed_copy
        from regret_dynamics.batch.study import run_study
        from regret_dynamics.files import read_text_csv

        out = out.expanduser()
        failed = run_study(planned, out, jobs, scheduler, force)
        claims = read_text_csv(out / "claims.csv")
    if len(claims):
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # claims hold √ and δ
        click.echo(format_verdicts(claims))
    if len(failed) < len(planned):
        click.echo(f"Results are in {out}.")
    if failed:
        click.echo(
            f"{len(failed)} of {len(planned)} failed: {', '.join(job.label for job in failed)}.", err=True
        )
        if copies := [path for job in failed if (path := failed_copy(out / job.folder, job)).exists()]:
            click.echo(f"The cells up to the failure are in {copies[0]}.", err=True)
        sys.exit(FAILED)


@main.command()
@click.argument("folder", type=Path, metavar="DIR")
def copy(folder: Path) -> None:
    """Copy the notebooks to DIR, ready for JupyterLab. A notebook that you have changed there is kept."""
    with _one_line_errors():
        from regret_dynamics.batch.notebooks import copy_to

        for path in copy_to(folder.expanduser()):
            click.echo(f"Kept {path}, which differs from the original. Delete it to get a fresh copy.")
    click.echo(f"The notebooks are in {folder}. Open them with: jupyter lab {folder}")


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        click.echo("\nInterrupted. The same command will do what is missing.", err=True)
        sys.exit(INTERRUPTED)
    except (ValueError, OSError) as error:
        click.echo(f"Error: {' '.join(str(error).split())}", err=True)
        sys.exit(REFUSED if isinstance(error, ValueError) else FAILED)
