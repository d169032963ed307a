"""The names of the files that the commands write."""

from jaxnrt.utils.files import RECORD_OF_RESULTS

KEPT = MODEL, TOPICS, DOC_TOPICS, DOC_INFO, SUMMARY = (
    "model.npz",
    "topics.csv",
    "doc_topics.csv",
    "doc_info.csv",
    "summary.json",
)
LEADING = {
    "authors": "theme_authors.csv",
    "venues": "theme_venues.csv",
    "keywords": "theme_keywords.csv",
    "outside_works": "theme_outside_works.csv",
}
# `jaxnrt report` writes these again.
REDRAWN = (
    REPORT := "report.html",
    THEMES := "themes.csv",
    DOC_THEMES := "doc_themes.csv",
    THEME_TOPICS := "theme_topics.csv",
    THEME_DOCUMENTS := "theme_documents.csv",
    THEME_PROFILES := "theme_profiles.csv",
    *LEADING.values(),
    THEME_TRENDS := "theme_trends.csv",
    THEME_FLOWS := "theme_flows.csv",
    BRIDGES := "bridges.csv",
    METHODS := "methods.txt",
    GRAPHML := "network.graphml",
    VOSVIEWER := "network_vosviewer.json",
)
FILES = (*KEPT, *REDRAWN)
CHECKPOINT = "checkpoint.npz"
PREDICTIONS = NEW_DOC_TOPICS, NEW_DOC_THEMES, SUGGESTED_LINKS = (
    "new_doc_topics.csv",
    "new_doc_themes.csv",
    "suggested_links.csv",
)
RECORD, LOCK = RECORD_OF_RESULTS, ".jaxnrt-lock"
# They exist only while files are being replaced, or after a kill.
NEW, OLD, JOURNAL = ".jaxnrt-new", ".jaxnrt-old", ".journal.json"
