"""The students' site holds no solution, and fits a phone."""

import runpy
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from courses import REPOSITORY

from holdout.course import Course
from holdout.notebook.regions import Regions

pytest.importorskip("myst_nb")
LAB = "2-kfold-lecture"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    output = tmp_path_factory.mktemp("site")
    (output / "withdrawn.html").touch()
    build = runpy.run_path(str(REPOSITORY / "staff/site/build.py"))["build"]
    build(Course.load(REPOSITORY), [LAB], output)
    return output


def squeezed(text):
    return "".join(filter(str.isalnum, text))


def test_it_has_only_the_chosen_lab_whose_downloads_are_the_release(site):
    pages = {path.stem for path in site.rglob("*.html")}
    assert pages == {"index", "students", "glossary", LAB, "search", "genindex"}
    page = BeautifulSoup((site / "labs" / f"{LAB}.html").read_text("utf-8"), "html.parser")
    archive, single = (site / "labs" / link["href"] for link in page.select("a.download"))
    released = REPOSITORY / "release" / LAB / f"{LAB}.ipynb"
    assert zipfile.ZipFile(archive).read(f"{LAB}/{LAB}.ipynb") == released.read_bytes()
    assert nbformat.read(single, 4).cells[1:] == nbformat.read(released, 4).cells


def test_it_holds_no_solution_hidden_test_or_mark_scheme(site):
    cells = nbformat.read(REPOSITORY / "source" / LAB / f"{LAB}.ipynb", 4).cells
    regions = Regions()
    secrets = {
        squeezed(text)
        for cell in cells
        for region in (regions.solution, regions.hidden)
        for text in region.split(cell.source)[1]
    }
    secrets = {each for each in secrets if len(each) > 40} | {"Modelanswer", "Markscheme"}
    assert len(secrets) > 20
    texts = [BeautifulSoup(path.read_bytes(), "html.parser").text for path in site.rglob("*.html")]
    texts += [
        cell.source for path in site.rglob("*.ipynb") for cell in nbformat.read(path, 4).cells
    ]
    shown = squeezed("".join(texts))
    assert "defmykfoldnk" in shown
    assert not [each for each in secrets if each in shown]


def test_it_fits_a_phone_and_needs_no_other_host(site, tab):
    tab.set_viewport_size({"width": 360, "height": 740})
    for page in ("index", "students", "glossary", f"labs/{LAB}"):
        tab.goto((site / f"{page}.html").as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, page
    assert tab.locator("math mfrac").count()
