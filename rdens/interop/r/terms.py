"""Python's messages and notes, with the names and the syntax of the R package."""

import re
from functools import lru_cache
from typing import Any

TERMS: list[tuple[str, Any]] = [
    (r'pass missing="drop" to leave them out', "leave them out with na.omit() or na.rm = TRUE"),
    (r"\(NaN, NA or masked\)", "(NA or NaN)"),
    (r"(rdens\.)?KDEConvex\(x\)\.fit\(\)", "kde_convex(x)"),
    (r"(rdens\.)?\bselect\(x\)(\.fit)?", "select_density(x)"),
    (r"(rdens\.)?\bConvexMixture\b", "convex_mixture"),
    (r"(rdens\.)?\b(Concave|Decreasing|Increasing|Penalty)\(", lambda match: match[2].lower() + "("),
    (r"\bmarginal\(axis\)\.\w+", "marginal() first"),
    (r"\bmarginal\(\[i, j\]\)\.\w+", "marginal(fit, c(i, j)) first"),
    (r"\bpredictive\(\)\.conditional\(\)", "conditional(predictive(fit), ...)"),
    (r"\b(res\.)?(certificate\.)?prove\(\)", "prove(fit)"),
    (r"\bplot\(['\"](\w+)['\"]\)", r'plot(fit, which = "\1")'),
    (r"\bbootstrap\(\)", "bootstrap_fit()"),
    (r"\bsmooth\(\)", "smoothed()"),
    (r"^(ppf|isf)\b", "A quantile"),
    (r"^sf\b", "An upper tail"),
    (r"\bpdf\(\)", "dmedde()"),
    (r"\band pdf is\b", "and the density is"),
    (r"\bendog\b", "x"),
    (
        r"^Points must have shape \(\.\.\., (\d)\).*",
        r"Give one point of \1 values, or a matrix of \1 columns.",
    ),
    (r"for the kinds \(.*\)", 'around "density", "cdf" or "survival"'),
    (r"\b([Rr]ow) (\d+)", lambda match: f"{match[1]} {int(match[2]) + 1}"),
    (r"\bedges\b(?= must increase|; got)", "breaks"),
    (r"bounds=\(([^)]*)\)", r"bounds = c(\1)"),
    (r"(?<=\(|\s)None(?=[,)]| for the data)", "NA"),
    (r"\bNone\b", "NULL"),
    (r"\b(True|False)\b", lambda match: match[0].upper()),
    (r"\binf\b", "Inf"),
]
MEDDE_TERMS = [(r"\bgrid(?==| must| needs)", "v"), (r"\bweights(?= needs| holds)", "w"), (r"\btol\b", "rtol")]


@lru_cache(maxsize=64)  # most fits carry the same notes
def in_r_terms(message: str, of_medde: bool = False) -> str:
    for pattern, replacement in TERMS + MEDDE_TERMS * of_medde:
        message = re.sub(pattern, replacement, message)
    return message
