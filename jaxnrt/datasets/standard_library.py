"""The running Python's standard library as a corpus: docstrings linked by imports."""

import ast
import os
import re
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.tokenizer import Tokenizer

# Tests, generated tables, near-identical boilerplate, and the parts that distributions often
# leave out, without which the corpus is much the same on every machine.
_LEFT_OUT = {
    *("test", "tests", "encodings", "pydoc_data"),
    *("distutils", "ensurepip", "idlelib", "lib2to3", "turtledemo"),
}
_FEWEST_WORDS = 20
_FILLER = """
    able accept accepted accepts actual actually add added additional adds allow allowed allows
    appropriate arg args argument arguments assumed attribute attributes available based boolean
    call called calling calls case cases change class classes cls code contain contained containing
    contains correct corresponding create created creates current currently default defaults
    define defined defines different equivalent example examples existing false follow
    following follows function functions general gets given helper implement implementation
    implemented implements include included including indicate indicates indicating information
    instance instances instead internal just keyword kw kwargs kwds like list make makes mean
    means method methods module modules name named names need needed needs new non normal normally
    note number object objects omitted optional optionally parameter parameters pass passed
    possible present provide provided provides python raise raised raises represent representing
    represents required result resulting results return returned returning returns second self
    set sets setting similar simple simply single special specific specified specifies specify
    specifying string strings support supported supports takes true try tuple type use used useful
    user uses using usually valid value values version want way work works
"""
_DOCTEST = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.MULTILINE)


def load_standard_library() -> Corpus:
    """Load the modules of the running Python's standard library. Needs no download.

    A module's id is its dotted name, its text is all its docstrings, and it links to the
    modules it imports. The source is parsed, never imported.
    """
    return library_corpus(Path(sysconfig.get_path("stdlib")), sys.stdlib_module_names)


def library_corpus(folder: Path, top_level_names: frozenset[str]) -> Corpus:
    """The corpus of the named modules and packages in `folder`."""
    texts, imports = {}, {}
    for name, path in sorted(_source_files(folder, top_level_names)):
        statements = list(_statements(_parse(path)))
        text = _DOCTEST.sub("", "\n\n".join(_docstrings(statements)))
        if len(text.split()) >= _FEWEST_WORDS:
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            texts[name], imports[name] = text, list(_imported_names(statements, package))
    if not texts:
        raise FileNotFoundError(
            f"{folder} holds no documented source files; use a Python installed with its .py files"
        )
    links = {
        (source, target): None
        for source, names in imports.items()
        for name in names
        if (target := _enclosing_module(name, texts)) not in (None, source)
    }
    tokenizer = Tokenizer(min_df=3 if len(texts) >= 100 else 1, extra_stop_words=_FILLER.split())
    return Corpus.from_texts(texts.values(), list(links), ids=list(texts), tokenizer=tokenizer)


def _source_files(folder: Path, top_level_names: frozenset[str]) -> Iterator[tuple[str, Path]]:
    def is_wanted(parts: tuple[str, ...]) -> bool:
        return parts[0] in top_level_names and parts[-1] not in _LEFT_OUT

    for parent, subfolders, files in os.walk(folder):
        package = Path(parent).relative_to(folder).parts
        subfolders[:] = [name for name in subfolders if is_wanted((*package, name))]
        for path in (Path(parent, file) for file in files if file.endswith(".py")):
            parts = package if path.stem == "__init__" else (*package, path.stem)
            if parts and is_wanted(parts):
                yield ".".join(parts), path


def _parse(path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # old escapes in string literals
            return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like ast.walk, but several times faster for staying out of expressions."""
    yield node
    for block in ("body", "handlers", "orelse", "finalbody", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)


def _docstrings(statements: list[ast.AST]) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield ast.get_docstring(node) or ""


def _imported_names(statements: list[ast.AST], package: str) -> Iterator[str]:
    """Absolute dotted names, which may end in the name of a class or a function."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else None
            for alias in node.names:
                yield ".".join(filter(None, (base, node.module, alias.name)))


def _enclosing_module(name: str, modules: dict[str, str]) -> str | None:
    while name and name not in modules:
        name = name.rpartition(".")[0]
    return name or None
