"""What the page offers a review: each theme's leading authors and the like, and the methods."""

from typing import Any

import numpy as np

from jaxnrt.models.fitted import Fitted
from jaxnrt.report.methods import methods_of
from jaxnrt.report.page_documents import PRIVATE
from jaxnrt.themes.profiles import FEWEST_DOCUMENTS, KINDS, LEADING, OUTSIDE_WORKS, leading_table
from jaxnrt.themes.themes import Statistics
from jaxnrt.themes.trends import Groups
from jaxnrt.utils.text import LONGEST_TITLE, one_line


def review_data(
    fitted: Fitted, themes: Statistics, groups: list[Groups], is_withheld: np.ndarray
) -> dict[str, Any]:
    """`leading` has rows for each kind that any theme has. Withheld documents lead nothing."""
    leading = {}
    for kind, column in KINDS.items():
        table = leading_table(themes, kind, LEADING, ~is_withheld).drop(columns="name")
        table = table.loc[[not PRIVATE.search(name) for name in table[column]]]
        if kind == OUTSIDE_WORKS and not themes.corpus.details.works:
            table = table[table["doi"] != ""]  # other unknown ids may be anything
        table[column] = [one_line(name, LONGEST_TITLE) for name in table[column]]
        if len(table):
            leading[kind] = table.to_dict("records")
    methods = methods_of(fitted, themes, groups)
    return {
        "leading": leading,
        "fewest": FEWEST_DOCUMENTS,
        "methods": methods._asdict() | {"whole": str(methods)},
    }
