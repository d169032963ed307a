"""Many references are matched in worker processes, which change nothing and end with the read."""

import multiprocessing
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from joblib import cpu_count

import jaxnrt
from jaxnrt.readers import citation_search
from jaxnrt.utils.processes import Workers
from tests.readers.test_outside_works import BOOK, FULL, SHORT, citing

EXPORTS = Path(__file__).parent / "exports"
pytestmark = pytest.mark.skipif(cpu_count() < 2, reason="one core gets no workers")


@pytest.fixture
def started(monkeypatch):
    """Any references get workers. Has the number that each search started."""
    counts, start = [], Workers.start
    monkeypatch.setattr(citation_search, "LENGTH_FOR_WORKER", 1)
    monkeypatch.setattr(Workers, "start", lambda *own: start(*own) or counts.append(own[0].count))
    return counts


def contents(corpus):
    kept, outside = corpus.details.references, corpus.details.outside
    arrays = corpus.counts.toarray(), corpus.directed_links, kept.links, outside.cited.toarray()
    return *map(np.ndarray.tolist, arrays), corpus.notices, kept.unpacked(), outside.names


def test_workers_give_the_corpus_of_one_process(started, monkeypatch):
    """Two works are spelled in several parts and by a link, and two documents share a DOI."""
    twice, vague = "Pen C, 2001, J TIDES, DOI 10.5555/twice", "Quill AB, 1990, J OTHER, V3"
    cells = [FULL, f"{BOOK}; 2-s2.0-0", f"{SHORT}; {vague}", f"{twice}; {BOOK}", SHORT.upper(), ""]
    table = citing(
        *cells,
        DOI=["10.5555/twice"] * 2 + [""] * 4,
        Authors=[""] * 5 + ["Quill A.B."],
        Year=[""] * 5 + ["1990"],
        Volume=[""] * 5 + ["3"],
    )
    options = {"links": [("2-s2.0-5", SHORT), ("2-s2.0-5", "2-s2.0-1")]}
    with pytest.warns(UserWarning, match="1 unknown id"):
        in_workers = jaxnrt.read(table, links_column="References", **options)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    with pytest.warns(UserWarning, match="1 unknown id"):
        alone = jaxnrt.read(table, links_column="References", **options)
    assert started[0] >= 1
    assert started[1] == 0
    assert contents(in_workers) == contents(alone)
    assert alone.directed_links.tolist() == [[5, 1], [1, 0]]
    assert any("1 ambiguous reference" in notice for notice in alone.notices)
    assert alone.details.outside.cited.sum(axis=0).tolist() == [4, 2]


def test_few_references_start_no_process(monkeypatch):
    monkeypatch.setattr("jaxnrt.utils.processes.Pipe", None)
    assert jaxnrt.read(EXPORTS / "scopus_2023.csv").num_links > 0


def test_a_daemon_matches_its_references_itself(started, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert jaxnrt.read(EXPORTS / "scopus_2023.csv").num_links > 0
    assert started == [0]


def test_a_killed_worker_is_a_clear_error(started, monkeypatch):
    def kill_one(*arguments):
        multiprocessing.active_children()[0].terminate()
        return count_words(*arguments)

    count_words = jaxnrt.corpus.corpus.count_words
    monkeypatch.setattr(jaxnrt.corpus.corpus, "count_words", kill_one)
    with pytest.raises(ChildProcessError, match=r"worker process was stopped.*LOKY_MAX_CPU_COUNT"):
        jaxnrt.read(EXPORTS / "scopus_2023.csv")
    assert multiprocessing.active_children() == []


def with_hash(pid):
    return pid, hash("word")


def test_workers_have_a_state_each_and_hash_alike():
    with Workers() as workers:
        workers.start(1, os.getpid)
        workers.add()
        seen = {}
        while len(seen) < 2:
            calls = [workers.submit(with_hash) for _ in range(20)]
            seen.update(call.result() for call in calls)
    assert os.getpid() not in seen
    assert len(set(seen.values())) == 1


@pytest.mark.parametrize("make_state", [partial(str, "one"), partial(int, "one")])
def test_an_error_in_a_worker_is_raised_as_it_is(make_state):
    with Workers() as workers:
        workers.start(1, make_state)
        with pytest.raises(ValueError, match="invalid literal"):
            workers.submit(int).result()


READING = """
import os, sys
import jaxnrt
from jaxnrt.readers import citation_search

citation_search.LENGTH_FOR_WORKER, usual = 1, dict(os.environ)
with citation_search.Workers() as workers:
    workers.start(1, dict)
    print(workers.submit(len).result(), os.environ == usual)
print(jaxnrt.read(sys.argv[1]).num_links)
"""


def test_workers_run_no_file_of_the_current_folder(tmp_path):
    (script := tmp_path / "script.py").write_text(READING)
    (folder := tmp_path / "data").mkdir()
    for name in "random", "tokenize", "select":
        (folder / f"{name}.py").write_text("print('a script of the user')")
    command = sys.executable, script, EXPORTS / "scopus_2023.csv"
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (run.stdout, run.stderr) == (f"0 True\n{jaxnrt.read(command[2]).num_links}\n", "")


# It has no guard for `__main__`, and stops to be signalled while its workers start, or after.
SCRIPT = """
import multiprocessing, sys, time
import jaxnrt
from jaxnrt.readers.citation_search import CitationSearch

def wait(search):
    if sys.argv[2] == "working":
        result(search)
    print(len(multiprocessing.active_children()), flush=True)
    time.sleep(600)

result, CitationSearch.result = CitationSearch.result, wait
jaxnrt.readers.citation_search.LENGTH_FOR_WORKER = 1
try:
    jaxnrt.read(sys.argv[1])
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize(
    ("stage", "stop"), [("starting", "ctrl-c"), ("working", "ctrl-c"), ("working", "kill")]
)
def test_workers_end_with_a_script(stage, stop, tmp_path):
    """Its pipes stay open while any worker lives."""
    (script := tmp_path / "script.py").write_text(SCRIPT)
    command = sys.executable, script, EXPORTS / "scopus_2023.csv", stage
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as parent:
        try:
            assert int(parent.stdout.readline()) >= 1
            if stop == "ctrl-c":
                os.killpg(parent.pid, signal.SIGINT)
                assert parent.communicate(timeout=120) == ("stopped\n", "")
            else:
                parent.kill()
                assert parent.communicate(timeout=120)[0] == ""
        finally:
            parent.kill()
