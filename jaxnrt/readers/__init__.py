"""From files to a corpus.

`read` finds each file's format (`formats`). Its reader gives a `Sheet` of rows (`tables`),
which become `Documents` (`table_documents`); `count_files` gives those directly. The documents of
all files are merged (`documents`) and linked (`link_sources`, `citation_search`, `citations`).
`new_documents` and `additions` read further documents for a fitted model, to predict and to update.
"""
