"""Result folders of `jaxnrt fit`, on an invented table and on a published one."""

import csv

from jaxnrt.cli import main
from jaxnrt.datasets import published
from tests.themes.field import FIELD

LONG_TITLE = "On " + "very " * 60 + "long rivers and their estuaries"
# For the first rows: title, authors, venue.
PAPERS = [
    ("Hierarchical edge bundles: visualization of adjacency", "Holten, D.", "InfoVis"),
    ("Skeleton-based edge bundling", "Ersoy, O.;O'Brien, R.", "InfoVis"),
    ("Tree-maps: a space-filling approach", "Johnson, B.;Shneiderman, B.", "Vis"),
    ("Cushion treemaps", "van Wijk, J.J.;van de Wetering, H.", "InfoVis"),
    ("Flow visualization with textures", "Kwan-Liu Ma", "Vis"),
    ("Event flow and the Outflow visualization", "Shneiderman, Alma", "Annals of Sailing"),
    ("Fe<inf>3</inf>O<inf>4</inf> in <i>E. coli</i> at x<y", "Müller JP", "Vis"),
    (LONG_TITLE, "", ""),
]
SHORT = ["--chains", "4", "--num-warmup", "50", "--num-samples", "50", "--quiet"]


def field(out):
    """Papers 6 and 7 are cited by the same five, and by no other."""
    rows = [["id", "title", "abstract", "authors", "venue", "year", "doi", "references"]]
    for row, text in enumerate(FIELD.texts):
        title, *byline = PAPERS[row] if row < len(PAPERS) else (f"Paper {row}", "Doe, J.", "Vis")
        cited = [b for a, b in FIELD.links if a == row and b not in (6, 7)] + [6, 7] * (row >= 395)
        references = ";".join(f"p{other}" for other in cited)
        doi = f"10.1000/Field.{row}"
        rows.append([f"p{row}", title, text, *byline, FIELD.years[row], doi, references])
    with open(table := out.with_suffix(".csv"), "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    flags = ["--text-column", "abstract", "--links-column", "references", "--themes", "8"]
    assert main(["fit", str(table), "--out", str(out), *flags, *SHORT]) == 0
    return out


def vispub(out):
    table = published.locate(published.VISPUB, f"vispub/{published.VISPUB.name}")
    flags = ["--id-column", "Paper DOI", "--links-column", "References"]
    flags += ["--text-column", "Paper Title", "--text-column", "Abstract"]
    assert main(["fit", str(table), "--out", str(out), *flags, *SHORT]) == 0
    return out
