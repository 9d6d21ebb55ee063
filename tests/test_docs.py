"""The examples in the README, the manual and the vignettes run, and their links lead somewhere."""

import re

import pytest
import readme
import talk
from pages import PAGES, code_of, run_python


@pytest.mark.parametrize(
    "page", [page for page in PAGES if code_of(page, "python")], ids=lambda page: page.name
)
def test_examples_run_and_draw_their_pictures(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "figures").mkdir()
    run_python(page)
    shown = re.findall(r"\]\((figures/.*?)\)", page.read_text())
    assert {f"figures/{path.name}" for path in tmp_path.glob("figures/*")} == set(shown)


def test_the_picture_in_the_readme_shows_what_its_titles_say():
    _, tails, zeros, censored = readme.draw().axes
    assert tails.get_yscale() == "log"
    assert any("at exactly 0" in text.get_text() for text in zeros.get_legend().texts)
    assert any("Kaplan-Meier" in text.get_text() for text in censored.get_legend().texts)


@pytest.mark.filterwarnings("error::rdens.MisfitWarning")
def test_the_gallery_shows_every_figure_of_the_talk(tmp_path):
    talk.draw_all(tmp_path)
    gallery = next(page for page in PAGES if page.name == "gallery.md").read_text()
    assert {path.name for path in tmp_path.iterdir()} == set(re.findall(r"figures/(.*?)\)", gallery))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
