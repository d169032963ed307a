"""Check what a caller chose for a table, plot or page: names, titles and themes."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from jaxnrt.models.fitted import Fitted
from jaxnrt.themes.catalogue import Catalogue
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.checks import is_whole
from jaxnrt.utils.text import LONGEST_NAME, one_line
from jaxnrt.utils.wording import quoted

if TYPE_CHECKING:
    from jaxnrt.models.base import TopicModel

Model: TypeAlias = "TopicModel | Fitted"  # the commands do without scikit-learn where they can
Names = Mapping[int, str] | None


def topic_names(fitted: Fitted, names: Names = None) -> list[str]:
    """The given names, those that the model keeps, or each topic's most distinctive words."""
    chosen = fitted.topic_names()
    if names is not None and not hasattr(names, "items"):
        raise ValueError(
            f"names must be a dict such as {{0: 'Maps'}}, not a {type(names).__name__}"
        )
    for topic, name in () if names is None else names.items():
        if not is_whole(topic, 0) or topic >= len(chosen) or not isinstance(name, str):
            raise ValueError(
                f"names has {quoted(name)} for topic {topic!r}; give text for topic numbers from "
                f"0 to {len(chosen) - 1}"
            )
        chosen[topic] = name.strip() or chosen[topic]
    return [one_line(name, LONGEST_NAME) for name in chosen]


def chosen_catalogue(fitted: Fitted, titles: Any) -> Catalogue:
    """The start of a text may be private, so it is a title only if the caller says so."""
    catalogue = fitted.catalogue()
    return catalogue._replace(given_titles=catalogue.field("title")).with_titles(titles)


def chosen_themes(fitted: Fitted, themes: Themes | int | None, titles: Any = None) -> Themes:
    if not isinstance(themes, Themes):
        themes = fitted.themes("auto" if themes is None else themes)
    own = copy.copy(themes.statistics)
    if own.corpus.ids != fitted.corpus.ids or own.doc_topics.shape != fitted.chain.doc_topics.shape:
        raise ValueError("these themes are of another model; give this one's model.themes(n)")
    own.catalogue = chosen_catalogue(fitted, titles)
    return Themes(own)
