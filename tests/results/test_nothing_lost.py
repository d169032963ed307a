"""The commands replace only their own files, one command at a time, whoever reads their output."""

import errno
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

import jaxnrt
from jaxnrt import LDA
from jaxnrt.cli import main
from jaxnrt.results import files
from tests import planted

OF_THE_RELEASE = Path(__file__).parent / "result-0.1"
QUICK = ["--model", "lda", "--num-topics", "3", "--num-samples", "10", "--quiet", "--chains", "1"]
FIT = ["fit", "docs.csv", "--out", "result", *QUICK]
PREDICT = ["predict", "result", "new.csv", "--out", "result"]
UPDATE = ["update", "result", "new.csv"]
RESULT = Path("result")


@pytest.fixture(autouse=True)
def _files(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample.write("docs.csv", [["id", "text"], *enumerate(planted.texts())])
    sample.write("new.csv", [["id", "text"], ["new", "boat harbour"]])


def contents(pattern="*", folder=RESULT):
    return {path.name: path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def rename_first(name):
    """The bytes of the edited table."""
    header, first, *rows = (RESULT / name).read_text("utf-8").splitlines(keepends=True)
    before, _, after = first.split('"', 2)
    (RESULT / name).write_text("".join([header, f"{before}Mine{after}", *rows]), "utf-8")
    return (RESULT / name).read_bytes()


@pytest.mark.parametrize("name", files.FILES)
def test_someone_elses_file_is_refused_before_sampling(name, monkeypatch, capsys):
    monkeypatch.setattr(LDA, "fit", None)
    RESULT.mkdir()
    (RESULT / name).write_bytes(b'{"mine": 1}')
    assert main(FIT) == 2
    assert f"'{name}' in result, which jaxnrt did not write" in capsys.readouterr().err
    assert contents() == {name: b'{"mine": 1}'}


def test_a_page_of_the_input_folder_is_replaced_only_when_asked():
    RESULT.mkdir()
    for name, text in zip(["report", *range(35)], planted.texts(), strict=True):
        (RESULT / f"{name}.html").write_text(f"<p>{text}</p>")
    before, command = contents(), ["fit", "result", *FIT[2:]]
    assert main(command) == 2
    assert contents() == before
    assert main([*command, "--overwrite"]) == 0
    assert contents("*.earlier-*") == {"report.earlier-1.html": before["report.html"]}
    assert b"3 themes" in contents()["report.html"]


def test_an_input_is_not_replaced_even_if_we_wrote_it(capsys):
    assert main(FIT) == 0
    assert main(["fit", "result/doc_info.csv", "--text-column", "title", *FIT[2:]]) == 2
    assert "doc_info.csv is an input file" in capsys.readouterr().err


@pytest.mark.parametrize("command", [FIT, UPDATE])
def test_a_prediction_that_is_an_input_is_not_deleted(command, capsys):
    predict = PREDICT if command is UPDATE else ["predict", "result", "--out", "result"]
    assert (main(FIT), main([*predict, "--top", "2"])) == (0, 0)
    before, command = contents(), [*command, "--links", f"result/{files.SUGGESTED_LINKS}"]
    assert main(command) == 2
    assert "suggested_links.csv is an input file" in capsys.readouterr().err
    assert contents() == before
    assert main([*command, "--overwrite"]) == 0
    assert list(contents("*.earlier-*").values()) == [before[files.SUGGESTED_LINKS]]


@pytest.mark.parametrize("out", ["source", "source/result"])
@pytest.mark.parametrize("kind", ["pages", "tables"])
def test_a_result_inside_the_input_folder_is_not_read_as_documents(kind, out):
    Path("source").mkdir()
    if kind == "tables":
        shutil.copy("docs.csv", "source")
    else:
        for name, text in enumerate(planted.texts()):
            Path(f"source/{name}.html").write_text(f"<p>{text}</p>")
    for _ in range(2):
        assert main(["fit", "source", "--out", out, *QUICK]) == 0
        assert len(jaxnrt.load(Path(out, files.MODEL)).ids_) == len(planted.texts())


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["report", "result"], "bridges.csv"),
        (UPDATE, "themes.csv"),
        (PREDICT, "suggested_links.csv"),
    ],
)
def test_the_other_commands_spare_a_users_file_in_a_result(command, name, capsys):
    shutil.copytree(OF_THE_RELEASE, RESULT)
    (RESULT / name).write_bytes(b"mine")
    before = contents()
    assert main(command) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert contents() == before
    assert main([*command, "--overwrite"]) == 0
    assert b"mine" in contents("*.earlier-1.*").values()


def test_a_repeated_fit_leaves_no_copies_and_no_stale_predictions():
    for command in (FIT, PREDICT, PREDICT, ["report", "result", "--themes", "2"], PREDICT, FIT):
        assert main(command) == 0
    assert set(contents()) == {*files.FILES, files.RECORD}
    assert (main(PREDICT), main(UPDATE)) == (0, 0)
    assert set(contents()) == {*files.FILES, files.RECORD}


def test_a_users_file_with_the_name_of_a_prediction_stays():
    assert main(FIT) == 0
    (RESULT / files.SUGGESTED_LINKS).write_bytes(b"mine")
    assert main(FIT) == 0
    assert contents()[files.SUGGESTED_LINKS] == b"mine"


@pytest.mark.long
@pytest.mark.parametrize("name", [files.THEMES, files.TOPICS])
@pytest.mark.parametrize(
    "between",
    [[], [["report", "result"]] * 2, [UPDATE], [["report", "result", "--themes", "2"]]],
    ids=["nothing", "report", "update", "regrouping"],
)
def test_a_repeated_fit_keeps_the_names_that_were_typed(name, between, capsys):
    assert main(FIT) == 0
    rename_first(name)
    for command in (*between, FIT):
        assert main(command) == 0
    copy = f"earlier-1/{name}" if UPDATE in between else name.replace(".", ".earlier-1.")
    assert b"Mine" in (RESULT / copy).read_bytes()
    assert b"Mine" not in contents()[name]
    assert copy.partition("/")[0] in capsys.readouterr().err


def test_a_repeated_fit_keeps_the_documents_that_an_update_added(capsys):
    assert (main(FIT), main(UPDATE)) == (0, 0)
    updated = contents()
    assert main(FIT) == 0
    assert contents(folder=RESULT / "earlier-1") == updated
    assert str(RESULT / "earlier-1") in capsys.readouterr().err
    assert main(["report", "result/earlier-1"]) == 0
    assert main([*FIT[:2], "new.csv", *FIT[2:]]) == 0  # it has every document of the last one
    assert not (RESULT / "earlier-2").exists()


def test_a_repeated_fit_keeps_an_update_that_added_only_links(sample):
    sample.write("links.csv", planted.links())
    for command in (FIT, ["update", "result", "docs.csv", "--links", "links.csv"], FIT):
        assert main(command) == 0
    assert jaxnrt.load("result/earlier-1/model.npz").fitted_.corpus.num_links == 33


@pytest.mark.parametrize("other", [["docs.csv", "--seed", "1"], ["new.csv"]])
def test_an_update_keeps_an_unrelated_result_in_its_way(other):
    assert (main(FIT), main(["fit", *other, "--out", "other", *QUICK])) == (0, 0)
    unrelated = contents(folder=Path("other"))
    for _ in range(2):
        assert main([*UPDATE, "--out", "other"]) == 0
    assert [contents(folder=path) for path in Path("other").glob("earlier-*")] == [unrelated]


class Killed(BaseException):
    pass


def everything():
    return {path: path.read_bytes() for path in RESULT.rglob("*") if path.is_file()}


def killed_at(step, command, monkeypatch):
    """Leave the folder as it stood at that rename or deletion, if the command gets so far."""
    steps = count()

    def or_die(function):
        def run(*arguments, **options):
            if next(steps) == step:
                shutil.copytree(RESULT, "at_the_kill")
                raise Killed
            return function(*arguments, **options)

        return run

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(os, name, or_die(getattr(os, name)))
        with suppress(Killed):
            assert main(command) == 0
    if not Path("at_the_kill").exists():
        return False
    shutil.rmtree(RESULT)
    Path("at_the_kill").rename(RESULT)
    return True


@pytest.mark.long
@pytest.mark.parametrize(
    "command",
    [
        pytest.param([*FIT, "--seed", "1"], id="fit"),
        pytest.param(UPDATE, id="update"),
        pytest.param(["report", "result", "--themes", "2"], id="report"),
    ],
)
def test_a_kill_at_any_step_leaves_the_old_result_or_the_new_one(command, sample, monkeypatch):
    sample.write("more.csv", [["id", "text"], ["more", "oven bread"]])
    assert (main(FIT), main(["update", "result", "more.csv"]), main(PREDICT)) == (0, 0, 0)
    rename_first(files.THEMES)
    shutil.copytree(RESULT, "before")
    states = [everything()]
    assert main(command) == 0
    states.append(everything())
    found = []
    for step in count():
        shutil.rmtree(RESULT)
        shutil.copytree("before", RESULT)
        if not killed_at(step, command, monkeypatch):
            break
        jaxnrt.load(RESULT / files.MODEL)
        killed_at(step % 7, ["topics", "result"], monkeypatch)  # in its recovery, too
        assert main(["topics", "result"]) == 0
        now = {
            path: content
            for path, content in everything().items()
            if not re.search(r"\.jaxnrt-(new|old|lock)|\.partial|checkpoint", str(path))
        }
        found.append(states.index(now))
    assert found == sorted(found)
    assert (found.count(0) > 25, found[-1]) == (True, 1)


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
@pytest.mark.parametrize("name", [files.DOC_THEMES, files.MODEL])
def test_names_typed_before_and_after_a_real_kill_are_kept(name):
    assert main(FIT) == 0
    rename_first(files.THEMES)
    code = f"""import os, jaxnrt.cli
replace = os.replace
def or_die(source, target):
    if str(target) == "result/{name}": os.kill(os.getpid(), 9)
    replace(source, target)
os.replace = or_die
jaxnrt.cli.main({UPDATE})"""
    environment = os.environ | {"PYTHONPATH": str(Path(jaxnrt.__file__).parents[1])}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == -9
    (RESULT / files.TOPICS).write_bytes(b"typed since")
    assert main(["report", "result"]) == 0
    model = jaxnrt.load(RESULT / files.MODEL)
    assert (len(model.ids_), model.themes().table.name[0]) == (36, "Mine")
    assert contents("*.earlier-*") == {"topics.earlier-1.csv": b"typed since"}


def test_no_copy_replaces_another():
    edited = []
    for seed in "01":
        assert main([*FIT, "--seed", seed]) == 0
        edited.append(rename_first(files.TOPICS) + seed.encode())
        (RESULT / files.TOPICS).write_bytes(edited[-1])
    assert main(FIT) == 0
    assert [contents()[f"topics.earlier-{number}.csv"] for number in (1, 2)] == edited


def test_a_report_copies_only_the_edits_that_it_cannot_take_up():
    assert main(FIT) == 0
    rename_first(files.THEMES)
    assert main(["report", "result"]) == 0
    assert not contents("*.earlier-*")
    remarked = contents()[files.THEMES].replace(b"\r\n", b",remark\r\n")
    (RESULT / files.THEMES).write_bytes(remarked)
    assert main(["report", "result"]) == 0
    assert contents("*.earlier-*") == {"themes.earlier-1.csv": remarked}


def test_a_fit_into_a_result_of_the_first_release():
    shutil.copytree(OF_THE_RELEASE, RESULT)
    edited = rename_first(files.TOPICS)
    (RESULT / files.SUGGESTED_LINKS).write_bytes(b"source,rank,target,score\r\n")
    assert main(FIT) == 0
    assert contents(folder=RESULT / "earlier-1")[files.TOPICS] == edited
    assert files.SUGGESTED_LINKS not in contents()


@pytest.mark.parametrize("record", [None, b"{", b"[1]"])
def test_a_result_is_known_without_its_record(record):
    assert main(FIT) == 0
    (RESULT / files.RECORD).unlink()
    if record:
        (RESULT / files.RECORD).write_bytes(record)
    assert main(FIT) == 0


@pytest.mark.parametrize("second", [FIT, [*FIT, "--resume"], ["report", "result"], UPDATE, PREDICT])
def test_a_second_command_is_refused_while_a_fit_runs(second, monkeypatch, capsys):
    assert main(FIT) == 0
    fit, statuses = LDA.fit, []

    def fit_with_company(*arguments, **options):
        monkeypatch.setattr(LDA, "fit", fit)
        statuses.append(main(second))
        return fit(*arguments, **options)

    monkeypatch.setattr(LDA, "fit", fit_with_company)
    assert (main(FIT), statuses) == (0, [2])
    assert "another jaxnrt command is writing into result" in capsys.readouterr().err


def test_the_lock_of_a_killed_process_is_no_bar():
    code = """import os, pathlib, jaxnrt.results.lock as c
with c.claiming(pathlib.Path("result"), [], [], False): os._exit(1)"""
    root = Path(jaxnrt.__file__).parents[1]
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(root)})
    assert set(contents()) == {files.LOCK}
    assert main(FIT) == 0
    assert files.LOCK not in contents()


def test_a_drive_without_locks_is_written_to(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert main(FIT) == 0
    assert set(contents()) == {*files.FILES, files.RECORD}


def test_a_folder_without_write_access_is_tried_once(monkeypatch, capsys):
    """On Windows, tempfile takes a PermissionError for a name in use, and goes on trying."""
    tries = []

    def refuse(path, *_):
        tries.append(path)
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(tempfile, "_mkstemp_inner", None)
    monkeypatch.setattr(os, "open", refuse)
    assert main(FIT) == 2
    assert "cannot write into result (Permission denied)" in capsys.readouterr().err
    assert [Path(path).name for path in tries].count(files.LOCK) == 1


def test_no_command_fails_when_nobody_reads_its_results(monkeypatch):
    for command in (FIT, ["topics", "result"], PREDICT, UPDATE):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "w") as closed_pipe, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", closed_pipe)
            assert main(command) == 0
        assert set(files.FILES) <= set(contents())


def test_escape_characters_do_not_reach_the_terminal(sample, capsys):
    mark = "\x1b[2J\x9b\x07"
    rows = [
        [f"{mark}{n}", text.replace("boat", f"{mark}boat")]
        for n, text in enumerate(planted.texts())
    ]
    sample.write(f"{mark}.csv", [["id", "text"], *rows])
    out = f"{mark}result"
    assert main(["fit", f"{mark}.csv", "--out", out, "--split", "spaces", *QUICK]) == 0
    for command in (["topics", out], ["report", out, "--themes", "2"], ["predict", out]):
        assert main(command) == 0
    assert main(["predict", out, f"{mark}.csv"]) == 0
    for command in (
        ["topics", f"{mark}absent"],
        ["fit", f"--{mark}"],
        ["update", out, f"{mark}.csv"],
    ):
        assert main(command) == 2
    shown = [*capsys.readouterr(), repr(jaxnrt.load(f"{out}/model.npz").themes())]
    for text in shown:
        assert r"\x1b[2J" in text
        assert not set(text) & set("\x1b\x9b\x07")
