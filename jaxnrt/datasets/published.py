"""Published corpora of papers and their citations."""

import warnings

from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.notices import DroppedInputWarning
from jaxnrt.corpus.tokenizer import Tokenizer
from jaxnrt.datasets.downloads import Origin, locate
from jaxnrt.readers.read import read

_GITHUB = "https://raw.githubusercontent.com"
CORA = Origin(
    "cora.zip",
    f"{_GITHUB}/cdawei/tutorial_gml/46b27a5f7c9879135fe3f92320876e515888b754/data/cora.zip",
    "9273b94853b2b8ee50eeb7428b54792013b4988a7106535a9056f71bdfbffc8b",
)
CITESEER = Origin(
    "citeseer.zip",
    f"{_GITHUB}/paologentleman/Graph-Attention-Networks/"
    "af71700de635b274b7e1625854a5f5207e875eb5/data/citeseer.zip",
    "5aefc2236dfec66016320b48aa907769a90ab35c0d8d9cdc159ef3d9b22aaaf3",
)
VISPUB = Origin(
    "ieee-vis-papers-1990-2015.csv",
    f"{_GITHUB}/john-guerra/visPubNetwork/75a42c00f11936ee8db0e09cc793dfad3a0589f8/"
    "IEEE%20VIS%20papers%201990-2015%20-%20Main%20dataset.csv",
    "93e7823f3cd73a2d95957f215ea20242d656fe814f3cb445fa62d301aa2f014f",
)


def load_cora() -> Corpus:
    """Load Cora: 2,708 machine learning papers with 5,278 citation links, in 7 classes (`labels`).

    Counts are 0 or 1, and the 1,433 words are not published. By McCallum, Nigam, Rennie and
    Seymore (2000), as prepared by the LINQS group (Sen et al., 2008).
    """
    return _load_linqs(CORA, "cora")


def load_citeseer() -> Corpus:
    """Load Citeseer: 3,312 computer science papers with 4,536 links, in 6 classes (`labels`).

    Counts are 0 or 1, and the 3,703 words are not published. By Giles, Bollacker and
    Lawrence (1998), as prepared by the LINQS group (Sen et al., 2008).
    """
    return _load_linqs(CITESEER, "citeseer")


def load_vispub() -> Corpus:
    """Load the titles and abstracts of 2,752 IEEE VIS papers (1990-2015) with 9,963 citation links.

    Ids are DOIs, `labels` are the conferences and `metadata` has the Year. From vispubdata.org,
    whose authors ask for a citation: Isenberg et al. (2017), doi:10.1109/TVCG.2016.2615308.
    Words are counted with `Tokenizer(rules=1)`, so that figures remain comparable.
    """
    return read(
        locate(VISPUB, f"vispub/{VISPUB.name}"),
        id_column="Paper DOI",
        text_columns=["Paper Title", "Abstract"],
        links_column="References",
        labels_column="Conference",
        metadata_columns=["Year"],
        tokenizer=Tokenizer(rules=1),
    )


def _load_linqs(origin: Origin, name: str) -> Corpus:
    content, cites = (locate(origin, f"{name}/{name}.{kind}") for kind in ("content", "cites"))
    # Citeseer is published with dangling links: a notice, but nothing the user could mend.
    with warnings.catch_warnings(action="ignore", category=DroppedInputWarning):
        return read(content, None if cites == content else cites, format="linqs")
