"""The invented field as a database would export it, with a known leader of each subject."""

from functools import cache
from pickle import dumps, loads

import pandas as pd

import jaxnrt
from tests.themes import field
from tests.themes.field import FIELD

# Of each subject. Two documents in three have them, in one spelling or the other.
AUTHORS = [("Quill, Ada", "Quill A."), ("Pen, Bo",) * 2, ("=Nib, C.",) * 2, ("1<2 & Ink, D.",) * 2]
VENUES = "Tides & Silt", "Strings", "Loaves", "Orbits"
KEYWORDS = [("tidal flats", "Tidal-flat"), ("bows",) * 2, ("rye",) * 2, ("mRNA",) * 2]
WORKS = [f"Old, {s}., On {s} things (1990) Annals, {n}, pp. 1-9" for n, s in enumerate("ABCD", 1)]


def export():
    def paper(row, subject):
        def own(usual, other):
            return usual[row % 3] if row % 3 < 2 else other

        cites = [f"10.5555/p{target}" for source, target in FIELD.links if source == row]
        work = f"{WORKS[subject]}. , May, DOI 10.5555/old{subject}"
        return {
            "EID": f"2-s2.0-{row}",
            "Title": f"Paper {row}",
            "Abstract": FIELD.texts[row],
            "Authors": own([f"{name}; Other{row}, Z." for name in AUTHORS[subject]], "Lone, Z."),
            "Year": FIELD.years[row] if row else "",
            "Source title": own([VENUES[subject], VENUES[subject].upper()], f"Venue {row}"),
            "DOI": f"10.5555/p{row}",
            "Author Keywords": own([f"{one}; {one}; all" for one in KEYWORDS[subject]], ""),
            "Cited by": 1000 + row if row else "",
            "References": "; ".join([*cites, own([work, work], f"Once, A., Thing {row} (1999)")]),
        }

    return pd.DataFrame([paper(*one) for one in enumerate(FIELD.subjects)])


def led_by(subject):
    """The number of its documents that have its leaders."""
    return sum(own == subject and row % 3 < 2 for row, own in enumerate(FIELD.subjects))


@cache
def _pickled():
    model = field.fit(jaxnrt.read(export()), num_chains=2)
    model.themes(4)
    return dumps(model)


def model():
    """A copy of its own, its four themes, and the theme of each subject."""
    themes = (own := loads(_pickled())).themes(4)
    return own, themes, field.themes_of_subjects(themes.labels)
