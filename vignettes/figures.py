"""Redraw vignettes/figures: the README's picture, the talk's figures, and those of the vignettes.

Name some pages, such as `python figures.py readme gallery penalties`, to redraw only theirs.
"""

import os
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import readme
import talk
from pages import PAGES, ROOT, run_python
from PIL import Image

os.chdir(ROOT / "vignettes")
plt.switch_backend("Agg")
plt.rcParams["savefig.dpi"] = 110
pages = {page.stem: page for page in PAGES if page.parent.name == "vignettes"}
for name in sys.argv[1:] or ["readme", *pages]:
    if name == "readme":
        readme.draw().savefig("figures/readme.png", dpi=150)
    elif name == "gallery":
        talk.draw_all("figures")
    else:
        run_python(pages[name])

for path in Path("figures").glob("*.png"):  # a palette of 256 colours makes a file a third of the size
    with Image.open(path) as image:
        if image.mode != "P":
            image.convert("RGB").quantize().save(path, optimize=True)
print("Saved vignettes/figures")
