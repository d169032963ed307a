"""Imports point one way, each back end keeps to its own compiler, and private names stay home."""

import ast
import re
from pathlib import Path

import pytest

import jaxnrt

ROOT = Path(jaxnrt.__file__).parent
# A package imports only those before it, even inside a function.
ORDER = [
    *("utils", "corpus", "readers", "datasets", "metrics", "posterior", "samplers", "native"),
    *("fitting", "predict", "themes", "models", "evaluation", "report", "results", "cli"),
]
JAX, NUMBA = {"jax", "jaxnrt.samplers"}, {"numba", "jaxnrt.native"}
MAY_USE = {"samplers": JAX, "native": NUMBA, "fitting": JAX | NUMBA, "predict": NUMBA}
PACKAGES = sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))


def nodes(package):
    for path in (ROOT / package).rglob("*.py"):
        yield from ((path, node) for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def imports(package):
    """Each file, with each name that it imports and all the packages above that."""
    for path, node in nodes(package):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                yield from ((path, ".".join(parts[: end + 1])) for end in range(len(parts)))


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_nothing_that_is_closed_to_it(package):
    closed = {f"jaxnrt.{later}" for later in ORDER[ORDER.index(package) + 1 :]}
    closed |= (JAX | NUMBA) - MAY_USE.get(package, set())
    assert [(path, name) for path, name in imports(package) if name in closed] == []


def is_private(name):
    # A NamedTuple's methods only look so.
    return re.match("_[^_]", name) and name not in ("_replace", "_asdict", "_fields", "_make")


@pytest.mark.parametrize("package", PACKAGES)
def test_private_names_stay_with_their_owners(package):
    """An attribute is read through `self`, or else in the module that defines it."""
    defined, read = set(), set()
    for path, node in nodes(package):
        if isinstance(node, ast.FunctionDef):
            defined.add((path, node.name))
        elif isinstance(node, ast.ImportFrom):
            read |= {
                (path, name)
                for name in (*node.module.split("."), *(one.name for one in node.names))
            }
        elif isinstance(node, ast.Attribute):
            is_own = ast.unparse(node.value) in ("self", "cls", "super()")
            if is_own and isinstance(node.ctx, ast.Store):
                defined.add((path, node.attr))
            elif not is_own:
                read.add((path, node.attr))
        elif isinstance(node, ast.ClassDef):
            assigned = (one.targets for one in node.body if isinstance(one, ast.Assign))
            defined |= {(path, ast.unparse(target)) for own in assigned for target in own}
    assert sorted((path, name) for path, name in read - defined if is_private(name)) == []


def test_the_page_reads_no_private_attribute():
    assert not re.search(r"\._\w", (ROOT / "report/assets/page.html").read_text(encoding="utf-8"))
