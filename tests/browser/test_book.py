"""Every page of the book, opened from disk with no network."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest

from scripts.cells import is_folded

ROOT = Path(__file__).parents[2]
SOURCES = [
    ROOT / "README.md",
    ROOT / "data/README.md",
    *ROOT.glob("notebooks/*.ipynb"),
    *ROOT.glob("docs/*.md"),
]
PAGES = sorted(path.relative_to(ROOT).with_suffix(".html").as_posix() for path in SOURCES)
RAW_MARKUP = re.compile(r"\\[A-Za-z]{2,}|\\[(\[]|\$|[_^]\{|```|\*\*\w|\]\(\S+\)")
PROSE = """() => {
    const article = document.querySelector("article").cloneNode(true);
    article.querySelectorAll("pre, code, style, mjx-container").forEach(node => node.remove());
    return article.textContent;
}"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    command = [sys.executable, "-m", "scripts.book", folder]
    return folder, subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture
def book(build):
    return build[0]


def faults(page, path):
    """Open a page with its answers unfolded, and list what is wrong with it."""
    found = []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: found.append(f"not loaded: {request.url}"))
    page.on("pageerror", lambda error: found.append(f"script: {error}"))
    page.goto(path.as_uri())
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    page.evaluate("document.querySelectorAll('details:not(.hide)').forEach(answer => answer.open = true)")
    page.evaluate("async () => { await document.fonts.ready }")

    def each(selector, expression):
        return page.eval_on_selector_all(selector, f"nodes => nodes.map(node => {expression})")

    found += [
        f"image: {src[:80]}" for src, width in each("img", "[node.src, node.naturalWidth]") if not width
    ]
    # MathJax marks a syntax error as one, but only paints an unknown command red.
    found += [f"maths: {text}" for text in each("mjx-merror, mtext[mathcolor=red]", "node.textContent")]
    found += [f"raw: {line.strip()}" for line in page.evaluate(PROSE).splitlines() if RAW_MARKUP.search(line)]
    for link in map(urlsplit, set(each("a[href]", "node.href"))):
        target, anchor = Path(unquote(link.path)), f'id="{unquote(link.fragment)}"'
        if link.scheme == "file" and not (
            target.is_file() and (not link.fragment or anchor in target.read_text(encoding="utf-8"))
        ):
            found.append(f"link: {link.geturl()}")
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        found.append("wide: the page scrolls sideways")
    return found


def test_the_book_builds_without_a_warning_and_lists_every_page(build, page):
    book, done = build
    assert done.returncode == 0, done.stderr
    page.goto((book / "index.html").as_uri())
    listed = page.eval_on_selector_all(
        ".sidebar-tree a", "links => links.map(link => link.getAttribute('href'))"
    )
    assert sorted([*listed, "README.html"]) == PAGES


@pytest.mark.parametrize("name", PAGES)
def test_no_broken_link_missing_image_or_raw_latex(book, page, screenshots, name):
    found = faults(page, book / name)
    page.screenshot(
        path=screenshots / f"book_{name.replace('/', '_').removesuffix('.html')}.png", full_page=True
    )
    assert not found, "\n".join(found)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_page_has_its_notebooks_figures_answers_and_notes(book, page, path):
    cells = nbformat.read(path, as_version=4).cells
    page.goto((book / "notebooks" / f"{path.stem}.html").as_uri())
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert page.locator(".cell_output img").count() == sum(
        "image/png" in out.get("data", {}) for out in outputs
    )
    texts = [cell.source for cell in cells] + [out.get("data", {}).get("text/html", "") for out in outputs]
    assert page.locator("details:not([open], .hide)").count() == "".join(texts).count("<details>")
    live = sum("live" in cell.metadata.get("tags", []) for cell in cells)
    assert page.locator(".admonition-live-controls").count() == live
    assert page.locator("details.hide:not([open]) .cell_input").count() == sum(map(is_folded, cells))


def test_the_checks_catch_a_faulty_page(book, page):
    (book / "faulty.html").write_text(r"""
        <meta charset="utf-8"><script src="_static/mathjax/tex-chtml.js"></script>
        <article>$x^2$ \(\nonsense\) \(x^2^3\) <img src="gone.png"> <a href="index.html#gone">a link</a>
        <div style="width: 3000px">wide</div></article>
    """)
    kinds = [fault.partition(":")[0] for fault in faults(page, book / "faulty.html")]
    assert set(kinds) == {"image", "link", "maths", "not loaded", "raw", "wide"}
    assert kinds.count("maths") == 2
