"""Sphinx's settings. The site's source is the whole clone, so a relative link works there as in the repository."""

import re
import shutil
import tomllib
from pathlib import Path

from pygments.lexers import TextLexer

ROOT = Path(__file__).parent.parent
SCIKIT_LEARN_BASES = "BaseEstimator,ClassifierMixin,RegressorMixin,TransformerMixin,_MetadataRequester"
# The sidebar, with each page named from docs/.
CONTENTS = {
    "Worked examples": [
        "examples/papers",
        "examples/variant",
        "examples/own_data",
        "examples/text",
        "examples/photos",
    ],
    "Your own data": ["data", "formats", "predicting", "compare", "python"],
    "Your own model": ["extending", "field", "noise", "imbalanced"],
    "Running and reading": ["running", "report", "results", "methods", "datasets"],
    "Models and findings": ["models", "adaptive", "oelm", "masks", "papers", "performance"],
    "Reference": ["api", "references", "../CHANGELOG", "../CONTRIBUTING"],
}
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
# The stored tables and the datasets' credits join the site where a page links to them.
LINKED = {
    (page.parent / target).resolve()
    for page in PAGES
    for target in re.findall(r"\]\(([\w./-]+\.md)", page.read_text(encoding="utf-8"))
} - set(PAGES)

project = "elmbench"
release = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = [page.relative_to(ROOT).as_posix() for page in [*PAGES, *LINKED]]
exclude_patterns = [".*", "build", "data", "outputs"]
myst_heading_anchors = 3
myst_enable_extensions = ["html_image"]  # the README sets two figures side by side
smartquotes_action = "D"  # dashes only: a quoted setting must keep its straight quotes
highlight_language = "none"

default_role = "literal"  # the docstrings put code between single backticks
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True, "inherited-members": SCIKIT_LEARN_BASES}
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"elmbench {release}"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False


def complete_page(app, name, source):
    """Gives the README the sidebar, and a stored table the title that it lacks."""
    if name == root_doc:
        for caption, pages in CONTENTS.items():
            entries = "\n".join(f"docs/{page}" for page in pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"
    elif ROOT / f"{name}.md" in LINKED:
        title = "" if source[0].startswith("#") else f"# `{name}`\n\n"
        source[0] = f"---\norphan: true\n---\n{title}{source[0]}"


def skip_plumbing(app, what, name, member, skip, options):
    """Leaves out scikit-learn's methods for routing metadata and choosing containers."""
    return True if re.fullmatch(r"set_\w+_request|set_output", name) else None


def list_references(app, what, name, member, options, lines):
    """Turns numbered references into a list, since the classes share a page and each counts from 1."""
    lines[:] = [re.sub(r"^\.\. \[\d+\] ", "-  ", line) for line in lines]


def write_index(app, error):
    if not error:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", complete_page)
    app.connect("autodoc-skip-member", skip_plumbing)
    app.connect("autodoc-process-docstring", list_references)
    app.connect("build-finished", write_index)
