"""A small invented corpus, the means to write it to files, and other shared fixtures."""

import csv
import io
import os

import jax
import pytest

from jaxnrt import read
from jaxnrt.samplers.kernels.xla import on_accelerator

# For the tests of sharding. Everything else runs on the first.
jax.config.update("jax_num_cpu_devices", 4)

TEXTS = [
    "River boat harbour, sail boat.",
    "Harbour river anchor, anchor sail.",
    "Boat anchor river, river harbour.",
    "Violin cello concert, piano violin.",
    "Piano concert cello, cello violin.",
    "Concert piano violin, piano cello.",
]
YEARS = ["1999", "2000", "2001", "2002", "2003", "2004"]
LINKS = [(1, 0), (2, 0), (2, 1), (4, 3), (5, 3), (5, 4), (5, 2)]


class Sample:
    """Six documents of five tokens, nine words and seven links."""

    def __init__(self, folder):
        self.folder = folder
        self.ids = [f"p{number}" for number in range(1, 7)]
        self.texts = list(TEXTS)
        self.pairs = list(LINKS)

    def document_rows(self):
        return [["id", "text", "year"], *map(list, zip(self.ids, self.texts, YEARS, strict=True))]

    def link_rows(self):
        return [["source", "target"], *([self.ids[a], self.ids[b]] for a, b in self.pairs)]

    def as_csv(self, rows, **dialect):
        text = io.StringIO()
        csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
        return text.getvalue()

    def write(self, name, content):
        """Write rows, text or bytes."""
        if isinstance(content, list):
            content = self.as_csv(content)
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, documents=None, links=None, *, name="docs.csv", **options):
        """Read with the given content in place of either clean file."""
        return read(
            self.write(name, self.document_rows() if documents is None else documents),
            self.write("links.csv", self.link_rows() if links is None else links),
            **options,
        )

    def assert_clean(self, corpus, words=None):
        """`words` maps the English words to those of a translation."""
        english = ["river", "boat", "harbour", "sail", "anchor"]
        english += ["violin", "cello", "concert", "piano"]
        vocabulary = [words[word] for word in english] if words else english
        assert sorted(corpus.vocabulary) == sorted(vocabulary)
        columns = [corpus.vocabulary.index(word) for word in vocabulary]
        expected = [[text.lower().count(word) for word in english] for text in TEXTS]
        assert corpus.counts.toarray()[:, columns].tolist() == expected
        assert list(map(tuple, corpus.directed_links.tolist())) == LINKS
        assert corpus.ids == tuple(self.ids)
        if "year" in corpus.metadata:
            assert corpus.metadata["year"].tolist() == YEARS


def pytest_addoption(parser):
    parser.addoption("--accelerator", action="store_true", help="fail if JAX is on the CPU")


def pytest_runtest_setup(item):
    """In each worker, since any of them may fail to get the device."""
    if item.config.getoption("accelerator") and not on_accelerator():
        pytest.fail("JAX is on the CPU", pytrace=False)


@pytest.fixture(autouse=True, scope="session")
def _compile_once(tmp_path_factory, request):
    """Compiling is most of the suite's time, so the workers of one run share their programs."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if hasattr(request.config, "workerinput") else own
    jax.config.update("jax_compilation_cache_dir", str(shared / "compiled"))


@pytest.fixture(scope="module")
def _quick_compiling():
    """For tiny fits, which take far longer to optimise than to run."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture
def sample(tmp_path):
    return Sample(tmp_path)


@pytest.fixture
def refused():
    """Like pytest.raises, and checks that the message is one line."""

    def expect(pattern, error=ValueError):
        return pytest.raises(error, match=rf"\A(?=[^\n]*\Z).*{pattern}")

    return expect


@pytest.fixture
def _real_data():
    if not os.environ.get("JAXNRT_DATA"):
        pytest.skip("JAXNRT_DATA is not set")
