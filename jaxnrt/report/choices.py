"""Check what a caller chose for a table, plot or page: the model, names, titles and themes."""

import copy
from collections.abc import Mapping
from typing import Any

from jaxnrt.models.base import TopicModel
from jaxnrt.themes.catalogue import Catalogue
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.checks import is_whole
from jaxnrt.utils.text import LONGEST_NAME, one_line
from jaxnrt.utils.wording import quoted

Names = Mapping[int, str] | None


def check_model(model: object) -> None:
    if not isinstance(model, TopicModel):
        raise ValueError(
            f"model must be a fitted NRT, LDA, RTM or CTM, not a {type(model).__name__}; "
            "fit one, or open one with jaxnrt.load"
        )
    if not hasattr(model, "topics_"):
        raise ValueError(f"this {type(model).__name__} is not fitted yet; call fit first")


def topic_names(model: TopicModel, names: Names = None) -> list[str]:
    """The given names, those that the model keeps, or each topic's most distinctive words."""
    check_model(model)
    chosen = model._topic_names()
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


def chosen_catalogue(model: TopicModel, titles: Any) -> Catalogue:
    """The start of a text may be private, so it is a title only if the caller says so."""
    catalogue = model._catalogue()
    return catalogue._replace(given_titles=catalogue.field("title")).with_titles(titles)


def chosen_themes(model: TopicModel, themes: Themes | int | None, titles: Any = None) -> Themes:
    check_model(model)
    if not isinstance(themes, Themes):
        themes = model.themes("auto" if themes is None else themes)
    elif themes._corpus.ids != model.ids_ or themes._doc_topics.shape != model.doc_topics_.shape:
        raise ValueError("these themes are of another model; give this one's model.themes(n)")
    titled = copy.copy(themes)
    titled._catalogue = chosen_catalogue(model, titles)
    return titled
