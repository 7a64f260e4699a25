"""Write the book to a folder: `make book`."""

from pathlib import Path

import click

from scripts.book.build import ROOT, build_book
from scripts.course.slides.build import write_slides


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Write the HTML edition, with the slides, to FOLDER."""
    if not build_book(ROOT, folder):
        raise click.ClickException("The book has the faults listed above.")
    try:
        write_slides(ROOT, folder / "slides")
    except ValueError as error:
        raise click.ClickException(str(error)) from error
    print(f"Open {folder / 'index.html'} in a browser.")


if __name__ == "__main__":
    main()
