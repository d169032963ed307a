"""The default command on real exports: its time, and how far its themes and names hold.

    python -m benchmarks.export_themes scopus.csv savedrecs.txt ... [--seeds 3] [--chains 1]

Each seed is one run of `jaxnrt fit`, after a first that fills numba's cache. Agreement is the
adjusted Rand index of two seeds' themes. "Found again" is a theme's Dice overlap with the closest
theme of another seed, which its stability should foretell. Names are looked for in the raw titles
and abstracts, without the tokenizer. `real_exports` says where the manual's files are from.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
from anyascii import anyascii
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import jaxnrt
from benchmarks.output import print_header, print_row
from jaxnrt.readers.documents import Layout
from jaxnrt.readers.read import read_documents
from jaxnrt.themes.themes import Themes

OF_NAMES = "Phrases in a fifth of their theme, %", "Documents with a phrase of the name, %"


def pattern(phrase: str) -> re.Pattern[str]:
    """In the singular or the plural, and with or without hyphens."""
    stems = (re.sub("(?<=...)(ies|y|es|e|is|s)$", "", word) for word in re.findall(r"\w+", phrase))
    words = ("-?".join(stem) + "(ies|y|es|e|is|s)?" for stem in stems)
    return re.compile(r"\b" + r"\W{0,2}".join(words) + r"\b", re.IGNORECASE)


def name_coverage(themes: Themes, texts: list[str]) -> tuple[float, float]:
    """The figures of OF_NAMES."""
    shares, described, labels = [], [], themes.labels
    for theme, name in themes.table.name.items():
        own = [anyascii(texts[row]) for row in np.flatnonzero(labels == theme)]
        patterns = map(pattern, anyascii(name).split(", "))
        has = np.array([[bool(one.search(text)) for text in own] for one in patterns])
        shares += has.mean(axis=1).tolist()
        described += has.any(axis=0).tolist()
    return 100 * np.mean(np.array(shares) >= 0.2), 100 * np.mean(described)


def found_again(themes: Themes, other: Themes) -> np.ndarray:
    has_theme = themes.labels >= 0
    shared = contingency_matrix(themes.labels[has_theme], other.labels[has_theme])
    return (2 * shared / np.add.outer(shared.sum(axis=1), shared.sum(axis=0))).max(axis=1)


def run(path: Path, seed: int, flags: list[str]) -> tuple[float, jaxnrt.NRT]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "jaxnrt", "fit", path, "--out", out, "--seed", str(seed)]
        start = time.perf_counter()
        subprocess.run([*command, *flags], check=True, capture_output=True)
        return time.perf_counter() - start, jaxnrt.load(Path(out, "model.npz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--chains", default="auto")
    options = parser.parse_args()
    flags, shown = ["--chains", options.chains], []
    run(options.exports[0], 0, flags)
    agreement = "Agreement", "Lowest", "Stability", "Found again"
    print_header("Export", "Documents", "Chains", "Seconds", "Longest", *agreement, *OF_NAMES)
    for path in options.exports:
        seconds, models = zip(*(run(path, s, flags) for s in range(options.seeds)), strict=True)
        found, texts = [model.themes() for model in models], read_documents(path, Layout()).contents
        agreed = [adjusted_rand_score(a.labels, b.labels) for a, b in combinations(found, 2)]
        print_row(
            path.name,
            len(texts),
            len(models[0].chains_),
            *(np.mean(seconds), max(seconds), np.mean(agreed), min(agreed)),
            np.mean([themes.table.stability.mean() for themes in found]),
            np.mean([found_again(*pair).mean() for pair in permutations(found, 2)]),
            *np.mean([name_coverage(themes, texts) for themes in found], axis=0),
            digits=2,
        )
        shown.append(f"\n{path.name}\n{found[0]}")
    print(*shown, sep="\n")


if __name__ == "__main__":
    main()
