"""The themes of a fitted model, as a user meets them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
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
from jaxnrt.themes.placing import BACKGROUND, likeness, sum_by_label, themes_of_topics
from jaxnrt.themes.profiles import KINDS, leading_table, profile_table, tally
from jaxnrt.themes.trends import Groups, Trend, find_groups
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.checks import check_choice, check_whole, is_whole
from jaxnrt.utils.text import printable
from jaxnrt.utils.wording import quoted

MOST_AUTOMATIC = 25
DATABASE = "cited_in_database"


def automatic_number(num_documents: int, num_topics: int, searched: int | None = None) -> int:
    """Five more for every four times the documents: 12 for 330, 20 for 3,000.

    If a search found few topics, those are the subjects. The chain may add copies of them.
    """
    wanted = max(round(2.5 * np.log2(num_documents / 12)), 2)
    if searched and searched <= 2 * wanted:
        wanted = searched
    return int(min(wanted, MOST_AUTOMATIC, num_topics))


@dataclass(eq=False)
class Statistics:
    """A grouping with its documents: the figures behind the tables of `Themes` and the report."""

    grouping: Grouping
    corpus: Corpus
    doc_topics: np.ndarray  # before any smoothing
    catalogue: Catalogue
    topic_edits: Edits
    place: Callable[[Grouping, Any, Any], np.ndarray]  # memberships of new texts and their links

    def __post_init__(self) -> None:
        self.lengths = np.asarray(self.corpus.counts.sum(axis=1), np.float64)
        self.times_cited = np.bincount(self.corpus.directed_links[:, 1], minlength=len(self.corpus))

    @property
    def labels(self) -> np.ndarray:
        return self.grouping.labels()

    def table(self) -> pd.DataFrame:
        grouping, shown, subthemes = self.grouping, self.grouping.shown, self.subthemes()
        columns = {
            "name": self.named(shown),
            "share": grouping.sizes[shown] / grouping.sizes.sum(),
            "documents": grouping.sizes[shown],
            "phrases": list(map(grouping.phrases, shown)),
            "topics": [subthemes[theme] for theme in shown],
            "stability": list(map(grouping.stability_of, shown)),
        }
        return pd.DataFrame(columns, pd.Index(shown, name="theme"))

    def named(self, themes: Any) -> np.ndarray:
        return np.array(self.grouping.names, object)[themes]

    def described(self, rows: np.ndarray) -> dict[str, pd.Series]:
        columns = {"id": self.corpus.ids, "title": self.catalogue.titles()}
        return {
            name: pd.Series([texts[row] for row in rows], dtype=object)
            for name, texts in columns.items()
        }

    def citation_counts(self, rows: Any = slice(None)) -> dict[str, Any]:
        """From the other documents and, if the export says, from all works in its database."""
        counts = self.catalogue.database_citations()
        of_database = {} if np.isnan(counts).all() else {DATABASE: pd.array(counts[rows], "Int64")}
        return {"cited_in_set": self.times_cited[rows], **of_database}

    def topic_tokens(self) -> np.ndarray:
        return sum_by_label(self.doc_topics, self.lengths, self.labels, len(self.grouping))

    def is_topic_hidden(self) -> np.ndarray:
        """By the user, or with the theme that it stands under."""
        homes = themes_of_topics(self.topic_tokens())
        is_listed = np.isin(np.arange(len(homes)), list(self.topic_edits.hidden))
        return is_listed | np.isin(homes, list(self.grouping.edits.hidden))

    def subthemes(self) -> dict[int, list[int]]:
        """The topics of each theme and of BACKGROUND, those with the most of its words first."""
        tokens = self.topic_tokens()
        homes = themes_of_topics(tokens)
        at_home = tokens[homes, np.arange(len(homes))]
        held = np.where(homes == BACKGROUND, tokens.sum(axis=0), at_home)
        found: dict[int, list[int]] = {theme: [] for theme in range(BACKGROUND, len(self.grouping))}
        for topic in np.argsort(-held, kind="stable").tolist():
            if topic not in self.topic_edits.hidden:
                found[homes[topic]].append(topic)
        return found

    def typicality(self) -> np.ndarray:
        """The share alone would favour documents that are like no theme, but least unlike one."""
        own = self.grouping.doc_themes()[np.arange(len(self.lengths)), self.labels]
        return np.asarray(own * self._likeness * length_weights(self.lengths))

    @cached_property
    def _likeness(self) -> np.ndarray:
        """Of each document's text to its theme before any merge, so no edit changes it."""
        memberships, texts = self.grouping.memberships, (self.corpus.counts, self.doc_topics)
        alike = likeness(memberships, *texts, *texts)
        return np.asarray(alike[np.arange(len(alike)), memberships.argmax(axis=1)].clip(1e-6))

    def leading(self, top: int, scores: np.ndarray) -> list[np.ndarray]:
        labels = self.labels
        members = (np.flatnonzero((labels == one) & (scores > 0)) for one in self.grouping.shown)
        return [rows[largest(scores[rows], top)] if len(rows) else rows for rows in members]

    def groups(self, given: Any, argument: str) -> list[Groups]:
        columns = self.catalogue.columns(given, argument)
        return [find_groups(name, values, self.labels >= 0) for name, values in columns.items()]

    def trend(self, groups: Groups) -> Trend:
        return Trend.of(groups, self.labels, len(self.grouping))

    def trend_table(self, all_groups: list[Groups]) -> pd.DataFrame:
        names = "column", "group", "theme", "name", "documents", "total", "share", "low", "high"
        rows, theme_names = [], self.grouping.names
        for trend in map(self.trend, all_groups):
            tables, directions = (trend.shares, *trend.intervals()), trend.directions()
            for theme in self.grouping.shown:
                stability = self.grouping.stability_of(theme)
                for group, label in enumerate(trend.groups.labels):
                    where = trend.groups.name, label, theme, theme_names[theme]
                    counts = trend.counts[group, theme], trend.totals[group]
                    shares = (table[group, theme] for table in tables)
                    rows.append((*where, *counts, *shares, directions[theme], stability))
        return pd.DataFrame(rows, columns=[*names, "direction", "stability"])

    @cached_property
    def _labels_by_words(self) -> np.ndarray:
        """Before any merge, so no edit changes them."""
        grouping = self.grouping
        return labels_by_words(self.corpus.counts, labels_of(grouping.memberships), len(grouping))

    def flow_table(self, groups: list[Groups]) -> pd.DataFrame:
        links, grouping, shown = self.corpus.directed_links, self.grouping, self.grouping.shown
        undated = np.full(len(self.corpus), -1)
        periods = next((one.codes for one in groups if one.is_time), undated)
        # Links help to form themes, so even random ones could stay within them.
        flows, unaided = (
            Flows.of(links, labels, len(grouping), periods)
            for labels in (self.labels, grouping.after_merges(self._labels_by_words))
        )
        pairs = sources, targets = np.repeat(shown, len(shown)), np.tile(shown, len(shown))
        columns = {
            "source": sources,
            "target": targets,
            "source_name": self.named(sources),
            "target_name": self.named(targets),
            "citations": flows.citations[pairs],
            "expected": flows.expected[pairs],
            "lift": flows.lifts[pairs],
            "above_chance": (flows.stands_out & unaided.stands_out)[pairs],
        }
        return pd.DataFrame(columns)

    def bridges(self, top: int) -> Bridges:
        found = Bridges.of(self.corpus.links, self.labels, self.grouping.shown)
        return Bridges._make(column[:top] for column in found)


class Themes:
    """The documents in a few named groups. `model.themes()` makes it.

    Edits are kept in the model, and no edit or update changes a theme's number. Hidden themes are
    in no table, but their documents keep their label and count in the totals.
    """

    def __init__(self, statistics: Statistics) -> None:
        self.statistics, self._grouping = statistics, statistics.grouping

    @property
    def table(self) -> pd.DataFrame:
        """Largest first: `name`, `share` of the documents, `documents`, `phrases` and `topics`."""
        return self.statistics.table()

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
        """The background topics, whose words are common to all themes."""
        return self.statistics.subthemes()[BACKGROUND]

    def transform(self, X: Any, *, linked_to: Any = None) -> np.ndarray:
        """The themes of new documents, with the columns of `doc_themes`.

        `X` and `linked_to` are as for the model's `transform`. A document with no known word or
        link gets the themes' shares.
        """
        return self._grouping.doc_themes(self.statistics.place(self._grouping, X, linked_to))

    def documents(self, top: int = 10, *, by: str = "typical") -> pd.DataFrame:
        """Each theme's leading documents.

        They are the most `"typical"`, the most `"cited"` by the other documents, or the most
        `"cited_in_database"`, by the count that came with the export.
        """
        check_whole("top", top, 1)
        check_choice("by", by, ("typical", "cited", DATABASE))
        own = self.statistics
        if by == DATABASE and DATABASE not in own.citation_counts():
            raise ValueError(
                "the corpus has no citation counts of a database; export a column such as "
                "'Cited by', or give by='cited' for the citations within the set"
            )
        cited = own.catalogue.database_citations() if by == DATABASE else own.times_cited
        by_theme = own.leading(top, own.typicality() if by == "typical" else cited)
        rows = np.concatenate(by_theme)
        themes = self.labels[rows]
        columns = {
            "theme": themes,
            "name": self.statistics.named(themes),
            "rank": np.concatenate([np.arange(len(best)) + 1 for best in by_theme]),
            **self.statistics.described(rows),
            **{
                name: pd.Series([column[row] for row in rows], dtype=object)
                for name, column in own.catalogue.bylines().items()
            },
            "share": self.doc_themes[rows, themes],
            **own.citation_counts(rows),
        }
        return pd.DataFrame(columns)

    def leading(self, kind: str, top: int = 10) -> pd.DataFrame:
        """Each theme's leading `"authors"`, `"venues"`, `"keywords"` or cited `"outside_works"`.

        Each is in two or more of the theme's `documents`, which are a `share` of the theme, and in
        `documents_in_set` of any theme.
        """
        check_choice("kind", kind, tuple(KINDS))
        check_whole("top", top, 1)
        if tally(self.statistics, kind) is None:
            raise ValueError(
                f"the corpus has no {kind.replace('_', ' ')}; fit an export or a table with them"
            )
        return leading_table(self.statistics, kind, top)

    def profiles(self, top: int = 3) -> pd.DataFrame:
        """A row to print for each theme: its years, `leading` lists and most cited documents."""
        check_whole("top", top, 1)
        return profile_table(self.statistics, top)

    def trends(self, by: Any = None) -> pd.DataFrame:
        """Each theme's share of the documents of each group, with a 90% interval.

        `by` is a column of the corpus's metadata, a value for each document, or a DataFrame or
        dict of several columns. By default it is the year.
        """
        if not (groups := self.statistics.groups(by, "by")):
            raise ValueError(
                "the model has no column 'year'; give by=, with a value for each document"
            )
        for notice in (notice for one in groups for notice in one.notices):
            warn_dropped(notice)
        return self.statistics.trend_table(groups)

    def flows(self, time: Any = None) -> pd.DataFrame:
        """The `citations` from each theme to each, the number `expected` by chance, and the `lift`.

        With dates, by default the year, `expected` allows for documents citing no later ones.
        """
        groups = self.statistics.groups(time, "time")
        if time is not None and not any(one.is_time for one in groups):
            raise ValueError("time holds no dates; give a year or a date for each document")
        return self.statistics.flow_table(groups)

    def citations(self, source: int, target: int) -> pd.DataFrame:
        """The citations from one theme to another, each with its two documents."""
        links = self.statistics.corpus.directed_links
        wanted = self._grouping.owners[[self._checked(source), self._checked(target)]]
        sources, targets = links[(self.labels[links] == wanted).all(axis=1)].T
        citing, cited = self.statistics.described(sources), self.statistics.described(targets)
        titles = {"source_title": citing["title"], "target_title": cited["title"]}
        return pd.DataFrame({"source": citing["id"], "target": cited["id"], **titles})

    def bridges(self, top: int = 50) -> pd.DataFrame:
        """The documents with the most links both in their own theme and in one other."""
        check_whole("top", top, 1)
        found = self.statistics.bridges(top)
        themes = self.labels[found.rows]
        columns = {
            **self.statistics.described(found.rows),
            "theme": themes,
            "name": self.statistics.named(themes),
            "links": found.own_links,
            "other_theme": found.other_themes,
            "other_name": self.statistics.named(found.other_themes),
            "other_links": found.other_links,
        }
        return pd.DataFrame(columns)

    def rename(self, names: Mapping[int, str]) -> Self:
        """Themes with one name are merged. An empty name goes back to the theme's phrases."""
        if not (hasattr(names, "items") and all(isinstance(n, str) for _, n in names.items())):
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
