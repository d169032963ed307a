"""The report: one HTML file that needs nothing else."""

import base64
import hashlib
import re
from collections.abc import Iterable
from graphlib import TopologicalSorter
from importlib.resources import files
from typing import Any

import jinja2

from jaxnrt.corpus.names import as_ordered_list
from jaxnrt.corpus.notices import summaries
from jaxnrt.models.fitted import Fitted, fitted_of
from jaxnrt.report.arguments import Model, Names, chosen_themes, topic_names
from jaxnrt.report.page_data import summary_data
from jaxnrt.report.page_documents import catalogue_to_send, packed_documents
from jaxnrt.report.page_review import review_data
from jaxnrt.report.page_trust import findings, verdict_data
from jaxnrt.themes.layout import lay_out
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.files import FilePath, replacing
from jaxnrt.utils.text import one_line
from jaxnrt.utils.wording import counted

_IMPORT = re.compile(r'^import .* from "\./(.+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def write_html(
    model: Model,
    path: FilePath,
    *,
    titles: Any = None,
    trend: Any = None,
    names: Names = None,
    notices: Iterable[str] = (),
    themes: Themes | int | None = None,
) -> None:
    """Write the report of a fitted model. An earlier file stays whole if this fails.

    Parameters
    ----------
    titles
        One for each document. By default they are the corpus's column "title"; a document without
        one is shown as its id and a few of the topics' words.
    trend
        A number, a date or a category for each document, such as `corpus.metadata["year"]`, or a
        DataFrame or dict of several columns; by default the corpus's year.
    names
        A dict from topic numbers to names.
    notices
        Lines on how the input was read, such as `corpus.notices`, of which the page shows the
        counts and no name, path or example.
    themes
        One of `model.themes(n)`, or its `n`.
    """
    fitted = fitted_of(model)
    shown_names, shown = topic_names(fitted, names), chosen_themes(fitted, themes, titles)
    own = shown.statistics
    groups, own.catalogue = own.groups(trend, "trend"), catalogue_to_send(fitted, own)
    layout = lay_out(own.doc_topics, shown.labels, own.grouping.shown)
    is_withheld = fitted.notes.is_withheld(len(fitted.corpus)) | own.grouping.is_hidden
    data = summary_data(fitted, own, shown_names, groups, layout, is_withheld)
    data["verdict"] = verdict_data(fitted, shown)
    data["review"] = review_data(fitted, own, groups, is_withheld)
    lines = [
        *(getattr(line, "summary", line) for line in as_ordered_list(notices, "notices")),
        *summaries(line for one in groups for line in one.notices),
    ]
    page = _render(
        fitted,
        data=data,
        documents=packed_documents(own, groups, layout, is_withheld),
        findings=findings(fitted),
        notices=[one_line(str(line), 1000) for line in dict.fromkeys(lines) if line],
    )
    with replacing(path) as file:
        file.write(page.encode("utf-8", "backslashreplace"))


def _render(fitted: Fitted, **parts: Any) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["counted"] = counted
    script = _bundled_script()
    return environment.from_string(_asset("page.html")).render(
        **parts,
        fitted=fitted,
        diagnostics=fitted.diagnostics(),
        style=_asset("style.css") + _asset("figures.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _bundled_script() -> str:
    """The modules as one, each after those that it imports. Top-level names must differ."""
    sources: dict[str, str] = {}
    waiting = ["main.js"]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = _asset(f"scripts/{name}")
            waiting += _IMPORT.findall(sources[name])
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in sources.items()})
    return "\n".join(
        _EXPORT.sub("", _IMPORT.sub("", sources[name])) for name in order.static_order()
    )


def _asset(name: str) -> str:
    return (files("jaxnrt.report") / "assets" / name).read_text(encoding="utf-8")
