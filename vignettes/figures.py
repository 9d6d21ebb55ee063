"""Redraw vignettes/figures: the talk's figures, then the pictures of the Python vignettes."""

import os

import matplotlib.pyplot as plt
import talk
from pages import PAGES, ROOT, run_python

os.chdir(ROOT / "vignettes")
plt.switch_backend("Agg")
plt.rcParams["savefig.dpi"] = 110
talk.draw_all("figures")
for page in PAGES:
    if page.parent.name == "vignettes":
        run_python(page)
print("Saved vignettes/figures")
