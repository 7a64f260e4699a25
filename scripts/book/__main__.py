"""Write the static HTML edition from the committed outputs: `make book`. Nothing is executed."""

import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    book = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        html = Path(scratch, "html")
        options = ["--quiet", "--fail-on-warning", "--keep-going", "--conf-dir", str(HERE)]
        status = build_main(
            [*options, "--doctree-dir", f"{scratch}/doctrees", str(HERE.parents[1]), str(html)]
        )
        if (html / "README.html").exists():
            shutil.copy(html / "README.html", html / "index.html")
            shutil.copytree(html, book, dirs_exist_ok=True)
            print(f"Open {book / 'index.html'} in a browser.")
    sys.exit(status)
