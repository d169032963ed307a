"""The themes of a fitted model, as a user meets them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.themes.catalogue import Catalogue
from jaxnrt.themes.features import length_weights
from jaxnrt.themes.flows import Bridges, Flows, labels_by_words
from jaxnrt.themes.grouping import Edits, Grouping, labels_of
from jaxnrt.themes.groups import Groups, find_groups
from jaxnrt.themes.placing import likeness
from jaxnrt.themes.subthemes import GENERAL, themes_of_topics, topic_tokens
from jaxnrt.themes.trends import Trend
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.checks import check_choice, check_whole, is_whole
from jaxnrt.utils.text import printable
from jaxnrt.utils.wording import quoted


class Themes:
    """The documents in a few named groups. `model.themes()` makes it.

    Edits are kept in the model, and no edit or update changes a theme's number. Hidden themes are
    in no table, but their documents keep their label and count in the totals.
    """

    def __init__(
        self,
        grouping: Grouping,
        corpus: Corpus,
        doc_topics: np.ndarray,
        catalogue: Catalogue,
        topic_edits: Edits,
    ) -> None:
        self._grouping, self._corpus, self._doc_topics = grouping, corpus, doc_topics
        self._catalogue, self._topic_edits = catalogue, topic_edits
        self._lengths = np.asarray(corpus.counts.sum(axis=1), np.float64)
        self._times_cited = np.bincount(corpus.directed_links[:, 1], minlength=len(corpus))

    @property
    def table(self) -> pd.DataFrame:
        """Largest first: `name`, `share` of the documents, `documents`, `phrases` and `topics`."""
        grouping, shown, subthemes = self._grouping, self._grouping.shown, self._subthemes()
        columns = {
            "name": self._named(shown),
            "share": grouping.sizes[shown] / grouping.sizes.sum(),
            "documents": grouping.sizes[shown],
            "phrases": list(map(grouping.phrases, shown)),
            "topics": [subthemes[theme] for theme in shown],
            "stability": list(map(grouping.stability_of, shown)),
        }
        return pd.DataFrame(columns, pd.Index(shown, name="theme"))

    @property
    def labels(self) -> np.ndarray:
        """Each document's theme; -1 if it has neither words nor links."""
        return self._grouping.labels()

    @property
    def doc_themes(self) -> np.ndarray:
        """Documents by the themes' numbers. Rows sum to 1; a theme that was merged away has 0."""
        return self._grouping.doc_themes()

    @property
    def general_topics(self) -> list[int]:
        """The topics that are wording common to all themes, and no subject."""
        return self._subthemes()[GENERAL]

    def documents(self, top: int = 10, *, by: str = "typical") -> pd.DataFrame:
        """Each theme's most `"typical"` or most `"cited"` documents."""
        check_whole("top", top, 1)
        check_choice("by", by, ("typical", "cited"))
        by_theme = self._leading(top, self._typicality() if by == "typical" else self._times_cited)
        rows = np.concatenate(by_theme)
        themes = self.labels[rows]
        return pd.DataFrame(
            {
                "theme": themes,
                "name": self._named(themes),
                "rank": np.concatenate([np.arange(len(best)) + 1 for best in by_theme]),
                **self._described(rows),
                "share": self.doc_themes[rows, themes],
                "cited_by": self._times_cited[rows],
            }
        )

    def trends(self, by: Any = None) -> pd.DataFrame:
        """Each theme's share of the documents of each group, with a 90% interval.

        `by` is a column of the corpus's metadata, a value for each document, or a DataFrame or
        dict of several columns. By default it is the year.
        """
        if not (groups := self._groups(by, "by")):
            raise ValueError(
                "the model has no column 'year'; give by=, with a value for each document"
            )
        for notice in (notice for one in groups for notice in one.notices):
            warn_dropped(notice)
        return self._trend_table(groups)

    def flows(self, time: Any = None) -> pd.DataFrame:
        """The `citations` from each theme to each, the number `expected` by chance, and the `lift`.

        With dates, by default the year, chance knows that documents cite no later ones.
        """
        groups = self._groups(time, "time")
        if time is not None and not any(one.is_time for one in groups):
            raise ValueError("time holds no dates; give a year or a date for each document")
        return self._flow_table(groups)

    def citations(self, source: int, target: int) -> pd.DataFrame:
        """The citations from one theme to another, each with its two documents."""
        links = self._corpus.directed_links
        wanted = self._grouping.owners[[self._checked(source), self._checked(target)]]
        sources, targets = links[(self.labels[links] == wanted).all(axis=1)].T
        citing, cited = self._described(sources), self._described(targets)
        titles = {"source_title": citing["title"], "target_title": cited["title"]}
        return pd.DataFrame({"source": citing["id"], "target": cited["id"], **titles})

    def bridges(self, top: int = 50) -> pd.DataFrame:
        """The documents with the most links both in their own theme and in one other."""
        check_whole("top", top, 1)
        found = self._bridges(top)
        themes = self.labels[found.rows]
        return pd.DataFrame(
            {
                **self._described(found.rows),
                "theme": themes,
                "name": self._named(themes),
                "links": found.own_links,
                "other_theme": found.other_themes,
                "other_name": self._named(found.other_themes),
                "other_links": found.other_links,
            }
        )

    def rename(self, names: Mapping[int, str]) -> Self:
        """Themes with one name are merged. An empty name goes back to the theme's phrases."""
        if not hasattr(names, "items") or not all(
            isinstance(name, str) for _, name in names.items()
        ):
            raise ValueError(f"names must be a dict such as {{0: 'Maps'}}, not {quoted(names)}")
        owners, edits = self._grouping.owners.tolist(), self._grouping.edits
        given = {owners[self._checked(theme)]: name.strip() for theme, name in names.items()}
        edits.names = {theme: name for theme, name in (edits.names | given).items() if name}
        self._grouping.merge_equal_names()
        return self

    def merge(self, *themes: int) -> Self:
        """Make one theme of these, with the number of the first."""
        if len(numbers := list(map(self._checked, themes))) < 2:
            raise ValueError("merge needs two themes or more, as in merge(0, 3)")
        self._grouping.edits.merge(numbers, numbers[0])
        return self

    def hide(self, *themes: int) -> Self:
        """Leave these themes out of every table, plot and page."""
        numbers = {int(self._grouping.owners[self._checked(theme)]) for theme in themes}
        if numbers >= set(self._grouping.shown):
            raise ValueError("that would hide every theme; keep at least one")
        self._grouping.edits.hidden |= numbers
        return self

    def reset(self) -> Self:
        """Undo every renaming, merge and hiding."""
        self._grouping.edits = Edits()
        return self

    def __len__(self) -> int:
        return len(self._grouping.shown)

    def __repr__(self) -> str:
        return str(self._summary().to_string())

    def _repr_html_(self) -> str:
        return str(self._summary().to_html(classes="tex2jax_ignore mathjax_ignore"))

    def _summary(self) -> pd.DataFrame:
        table = self.table[["name", "share", "documents"]]
        return table.assign(name=table["name"].map(printable)).round(3)

    def _checked(self, theme: Any) -> int:
        if not is_whole(theme, 0) or theme >= len(self._grouping):
            last = len(self._grouping) - 1
            raise ValueError(f"there is no theme {theme!r}; give numbers from 0 to {last}")
        return int(theme)

    def _named(self, themes: Any) -> np.ndarray:
        return np.array(self._grouping.names, object)[themes]

    def _described(self, rows: np.ndarray) -> dict[str, pd.Series]:
        columns = {"id": self._corpus.ids, "title": self._catalogue.titles()}
        return {
            name: pd.Series([texts[row] for row in rows], dtype=object)
            for name, texts in columns.items()
        }

    def _topic_tokens(self) -> np.ndarray:
        return topic_tokens(self._doc_topics, self._lengths, self.labels, len(self._grouping))

    def _is_topic_hidden(self) -> np.ndarray:
        """By the user, or with the theme that it stands under."""
        homes = themes_of_topics(self._topic_tokens())
        is_listed = np.isin(np.arange(len(homes)), list(self._topic_edits.hidden))
        return is_listed | np.isin(homes, list(self._grouping.edits.hidden))

    def _subthemes(self) -> dict[int, list[int]]:
        """The topics of each theme and of GENERAL, those with the most of its words first."""
        tokens = self._topic_tokens()
        homes = themes_of_topics(tokens)
        held = np.where(homes == GENERAL, tokens.sum(axis=0), tokens[homes, np.arange(len(homes))])
        found: dict[int, list[int]] = {theme: [] for theme in range(GENERAL, len(self._grouping))}
        for topic in np.argsort(-held, kind="stable").tolist():
            if topic not in self._topic_edits.hidden:
                found[homes[topic]].append(topic)
        return found

    def _typicality(self) -> np.ndarray:
        """The share alone would favour documents that are like no theme, but least unlike one."""
        own = self.doc_themes[np.arange(len(self._lengths)), self.labels]
        return np.asarray(own * self._likeness * length_weights(self._lengths))

    @cached_property
    def _likeness(self) -> np.ndarray:
        """Of each document's text to its theme before any merge, so no edit changes it."""
        memberships, texts = self._grouping.memberships, (self._corpus.counts, self._doc_topics)
        alike = likeness(memberships, *texts, *texts)
        return np.asarray(alike[np.arange(len(alike)), memberships.argmax(axis=1)].clip(1e-6))

    def _leading(self, top: int, scores: np.ndarray) -> list[np.ndarray]:
        labels = self.labels
        members = (np.flatnonzero((labels == one) & (scores > 0)) for one in self._grouping.shown)
        return [rows[largest(scores[rows], top)] if len(rows) else rows for rows in members]

    def _groups(self, given: Any, argument: str) -> list[Groups]:
        columns = self._catalogue.columns(given, argument)
        return [find_groups(name, values, self.labels >= 0) for name, values in columns.items()]

    def _trend(self, groups: Groups) -> Trend:
        return Trend.of(groups, self.labels, len(self._grouping))

    def _trend_table(self, all_groups: list[Groups]) -> pd.DataFrame:
        names = "column", "group", "theme", "name", "documents", "total", "share", "low", "high"
        rows, theme_names = [], self._grouping.names
        for trend in map(self._trend, all_groups):
            tables, directions = (trend.shares, *trend.intervals()), trend.directions()
            for theme in self._grouping.shown:
                for group, label in enumerate(trend.groups.labels):
                    where = trend.groups.name, label, theme, theme_names[theme]
                    counts = trend.counts[group, theme], trend.totals[group]
                    shares = (table[group, theme] for table in tables)
                    rows.append((*where, *counts, *shares, directions[theme]))
        return pd.DataFrame(rows, columns=[*names, "direction"])

    @cached_property
    def _labels_by_words(self) -> np.ndarray:
        """Before any merge, so no edit changes them."""
        grouping = self._grouping
        return labels_by_words(self._corpus.counts, labels_of(grouping.memberships), len(grouping))

    def _flow_table(self, groups: list[Groups]) -> pd.DataFrame:
        links, grouping, shown = self._corpus.directed_links, self._grouping, self._grouping.shown
        undated = np.full(len(self._corpus), -1)
        periods = next((one.codes for one in groups if one.is_time), undated)
        # Links help to form themes, so even random ones could stay within them.
        flows, unaided = (
            Flows.of(links, labels, len(grouping), periods)
            for labels in (self.labels, grouping.after_merges(self._labels_by_words))
        )
        pairs = sources, targets = np.repeat(shown, len(shown)), np.tile(shown, len(shown))
        return pd.DataFrame(
            {
                "source": sources,
                "target": targets,
                "source_name": self._named(sources),
                "target_name": self._named(targets),
                "citations": flows.citations[pairs],
                "expected": flows.expected[pairs],
                "lift": flows.lifts[pairs],
                "above_chance": (flows.stands_out & unaided.stands_out)[pairs],
            }
        )

    def _bridges(self, top: int) -> Bridges:
        found = Bridges.of(self._corpus.links, self.labels, self._grouping.shown)
        return Bridges._make(column[:top] for column in found)
