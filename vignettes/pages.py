"""Running the examples in Markdown pages, for `make figures` and the tests."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("vignettes/*.md"))]


def code_of(page, language):
    """The page's blocks in this language, as one program."""
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M))


def run_python(page):
    import matplotlib.pyplot as plt

    exec(compile(code_of(page, "python"), str(page), "exec"), {"__name__": "__main__"})
    plt.close("all")
