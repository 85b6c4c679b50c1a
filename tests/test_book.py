"""The build's guards, on a small book of their own."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from ansp_lib.book import build as book
from ansp_lib.book import notebooks, output
from ansp_lib.core.errors import InputError
from ansp_lib.core.files import PROJECT

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Call with a cell to make it one of the book's notebooks."""
    root = tmp_path / "project"
    for name in ("book", "notebooks"):
        (root / name).mkdir(parents=True)
    (root / "_toc.yml").write_text("format: jb-book\nroot: notebooks/page\n")
    (root / "_config.yml").write_text(
        "execute: {execute_notebooks: 'off'}\nsphinx: {extra_extensions: [ansp_lib.book.site]}\n"
    )
    for module in (book, notebooks):
        monkeypatch.setattr(module, "PROJECT", root)

    def write(cell, name="page"):
        parameters = new_code_cell("profile = 'published'", metadata={"tags": ["parameters"]})
        notebook = new_notebook(cells=[parameters, cell], metadata=KERNEL)
        nbformat.write(notebook, root / "notebooks" / f"{name}.ipynb")
        return root

    return write


def printed(path):
    return nbformat.read(path, 4).cells[-1].outputs[0].text


def test_a_mistyped_parameter_fails(project, tmp_path):
    project(new_code_cell("from ansp_lib.book.experiment import Page\nPage('page', profile)"))
    message = "Unknown parameter 'profil': this notebook has profile"
    with notebooks.kernel() as kernel, pytest.raises(InputError, match=message):
        kernel.run("page", tmp_path, {"profil": "quick"})


def test_a_failed_cell_fails_and_can_be_read(project, tmp_path):
    project(new_code_cell("1 / 0"))
    with pytest.raises(InputError, match="page: ZeroDivisionError"):
        book.build(tmp_path / "out", "published")
    assert "ZeroDivisionError" in (tmp_path / "out/source/notebooks/page.ipynb").read_text()


def test_notebooks_share_a_kernel_and_no_variable(project, tmp_path):
    for name in ("first", "second"):
        project(new_code_cell("import os\nprint(os.getpid(), 'seen' in dir())\nseen = 1"), name)
    notebooks.execute(["first", "second"], tmp_path, "published", jobs=1)
    assert printed(tmp_path / "first.ipynb") == printed(tmp_path / "second.ipynb")
    assert nbformat.read(tmp_path / "second.ipynb", 4).cells[0].execution_count == 1


def test_kernels_cannot_compete_for_a_port(project, tmp_path):
    code = "import ipykernel\nprint(ipykernel.get_connection_info(unpack=True)['ip'], end='')"
    for name in ("first", "second"):
        project(new_code_cell(code), name)
    notebooks.execute(["first", "second"], tmp_path, "published", jobs=2)
    addresses = {printed(tmp_path / f"{name}.ipynb") for name in ("first", "second")}
    assert len(addresses) == 2
    assert not any(Path(address).parent.exists() for address in addresses)


@pytest.mark.parametrize(
    ("profile", "jobs", "pages", "expected"),
    [
        ("sample", 4, 9, (4, 1)),
        ("quick", 2, 9, (2, 1)),
        ("quick", 16, 9, (2, 8)),
        ("quick", 3, 9, (2, 1)),
        ("quick", 1, 9, (1, 1)),
        ("quick", 4, 1, (1, 4)),
        ("full", 4, 9, (1, 4)),
    ],
)
def test_pages_and_their_runs_share_the_cores(profile, jobs, pages, expected):
    assert notebooks.shares(profile, "cpu", jobs, pages) == expected


def test_the_leaderboard_runs_after_the_rows_that_it_quotes():
    names = notebooks.notebook_names()
    assert names.index("pan_table1") < names.index("leaderboard") < names.index("index")


def test_a_traceback_left_in_a_notebook_fails_either_build(project, tmp_path):
    error = new_output("error", ename="KeyError", evalue="", traceback=[])
    root = project(new_code_cell("pass", outputs=[error]))
    with pytest.raises(InputError, match="holds a traceback"):
        book.build(tmp_path / "out", "published")
    with book.renderer(root, tmp_path) as render, pytest.raises(InputError, match="a traceback"):
        render()


def test_an_unknown_notebook_lists_the_real_ones():
    assert book.chosen_pages(["notebooks/table4.ipynb"], True) == (["table4"], [])
    with pytest.raises(InputError, match=r"'table9'.*table4"):
        book.chosen_pages(["table9"], True)


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    return {name: (folder / name).read_text() for name in output.digests(folder)}


@pytest.mark.parametrize("name", ["source", "html"])
def test_a_folder_or_a_sphinx_site_of_the_users_is_left_alone(project, tmp_path, name):
    project(new_code_cell("pass"))
    mine = {"index.html": "mine", ".buildinfo": "# Sphinx build info", "searchindex.js": "{}"}
    lay_out(tmp_path / name, mine)
    with pytest.raises(InputError, match="not this book's"):
        book.build(tmp_path, "published")
    assert contents(tmp_path / name) == mine


def test_a_build_removes_its_old_files_and_keeps_the_readers(tmp_path):
    source = tmp_path / "source"
    output.install(lay_out(tmp_path / "1", {"n/a": "1", "n/gone": "1", "n/edited": "1"}), source)
    lay_out(source, {"n/mine": "mine", "n/edited": "mine"})
    output.install(lay_out(tmp_path / "2", {"n/a": "2"}), source)
    assert contents(source) == {"n/a": "2", "n/mine": "mine", "n/edited": "mine"}


@pytest.mark.parametrize("name", ["written", "new"])
def test_a_readers_file_in_the_way_stops_the_build(tmp_path, name):
    source = tmp_path / "source"
    output.install(lay_out(tmp_path / "1", {"written": "1", "other": "1"}), source)
    before = contents(lay_out(source, {name: "mine"}))
    with pytest.raises(InputError, match=f"overwrite your changes to {name} in"):
        output.install(lay_out(tmp_path / "2", {"written": "2", "new": "2", "other": "2"}), source)
    assert contents(source) == before


def test_a_notebook_edited_in_place_is_refused_before_any_work(project, tmp_path):
    root = project(new_code_cell("1 / 0"))
    shutil.copytree(root / "notebooks", tmp_path / "fresh" / "notebooks")
    output.install(tmp_path / "fresh", tmp_path / "out" / "source")
    lay_out(tmp_path / "out" / "source", {"notebooks/page.ipynb": "mine"})
    with pytest.raises(InputError, match="your changes to notebooks/page.ipynb"):
        book.build(tmp_path / "out", "published")


@pytest.fixture
def released(tmp_path):
    """A folder as release 0.1.0 left it, with a notebook of the reader's."""
    out = tmp_path / "out"
    lay_out(out / "source", {".ansp-book": "", "page.ipynb": "old", "mine.ipynb": "mine"})
    lay_out(out / "html", dict.fromkeys([*output.OWN_PAGES, "searchindex.js"], "old"))
    return out


def test_a_folder_of_the_first_release_is_rebuilt_and_loses_nothing(tmp_path, released):
    output.install(lay_out(tmp_path / "1", {"page.ipynb": "new"}), released / "source")
    output.install(lay_out(tmp_path / "2", {"searchindex.js": "new"}), released / "html")
    assert contents(released / "source") == {"page.ipynb": "new", "mine.ipynb": "mine"}
    assert (released / "html" / "searchindex.js").read_text() == "new"
    assert contents(next(released.glob("source-earlier-*"))) == {"page.ipynb": "old"}


def test_a_notebook_edited_since_the_first_releases_build_stops_the_build(tmp_path, released):
    later = (released / "html" / "searchindex.js").stat().st_mtime + 1
    os.utime(released / "source" / "page.ipynb", (later, later))
    with pytest.raises(InputError, match="your changes to page.ipynb"):
        output.install(lay_out(tmp_path / "1", {"page.ipynb": "new"}), released / "source")


def test_a_second_build_waits_for_the_first(tmp_path):
    entered = threading.Event()

    def second():
        with output.locked(tmp_path):
            entered.set()

    with output.locked(tmp_path):
        threading.Thread(target=second).start()
        assert not entered.wait(0.3)
    assert entered.wait(10)


@pytest.fixture
def make(tmp_path):
    """Run the Makefile beside ./old, an interpreter that fails the check of its version."""
    shutil.copy(PROJECT / "Makefile", tmp_path)
    lay_out(tmp_path, {"pyproject.toml": "", "constraints.txt": "", "old": "#!/bin/sh\nexit 1\n"})
    (tmp_path / "old").chmod(0o755)
    plain = {"PATH": os.environ["PATH"]}
    return lambda *words: subprocess.run(
        ["make", *words], cwd=tmp_path, env=plain, capture_output=True, text=True
    )


def test_make_names_the_pythons_that_it_needs_and_leaves_no_venv(make, tmp_path):
    assert "needs Python 3.11 to 3.13" in make("book", "PYTHON=./old").stderr
    assert not (tmp_path / ".venv").exists()


def test_make_replaces_a_venv_only_if_its_python_is_wrong(make, tmp_path):
    lay_out(tmp_path, {".venv/.base": "", ".venv/bin/python": "#!/bin/sh\necho another\n"})
    (tmp_path / ".venv/bin/python").chmod(0o755)
    assert "-m venv" not in make("--dry-run", "book").stdout
    assert "-m venv" in make("--dry-run", "book", f"PYTHON={sys.executable}").stdout
    shutil.copy(tmp_path / "old", tmp_path / ".venv/bin/python")
    assert "-m venv" in make("--dry-run", "book").stdout
