"""Write the course to a folder: `make course`. docs/teaching.md describes it."""

import shutil
import tempfile
from pathlib import Path

import click

from scripts.book.build import ROOT, build_book
from scripts.course.edition import write_edition
from scripts.course.homework import write_homework
from scripts.course.plan import write_plan
from scripts.course.slides.build import write_slides


def write_course(course: Path) -> None:
    students, grading = course / "students", course / "grading"
    if students.exists() and not (grading / "nbgrader_config.py").exists():
        raise ValueError(
            f"{students} is not from an earlier course, and would be replaced. Name another folder."
        )
    course.mkdir(parents=True, exist_ok=True)
    # The earlier edition stays until the new one is whole.
    with tempfile.TemporaryDirectory(dir=course) as scratch:
        edition = Path(scratch, "students")
        click.echo("Writing the students' edition and its book.")
        write_edition(ROOT, edition)
        shutil.copytree(ROOT / "lectures", edition / "lectures")
        if not build_book(edition, edition / "book"):
            raise ValueError("The book has the faults listed above.")
        click.echo("Writing the slides and the homework.")
        write_slides(edition, edition / "slides")
        shutil.copytree(edition / "slides", edition / "book" / "slides")  # either may be handed out alone
        write_homework(ROOT / "homework", grading, edition / "homework")
        if students.exists():
            shutil.rmtree(students)
        edition.rename(students)
    write_plan(students / "book", course / "plan.html")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
def main(folder: Path) -> None:
    """Write the students' edition, the slides, the homework and the plan to FOLDER."""
    try:
        write_course(folder)
    except ValueError as error:
        raise click.ClickException(str(error)) from error
    click.echo(
        f"Start at {folder / 'plan.html'}. Hand out {folder / 'students'}, and keep grading/ to yourself."
    )


if __name__ == "__main__":
    main()
