"""Folders of text files, and files with one text a line."""

import gzip
import shutil
import tarfile

import pytest

from jaxnrt import read
from jaxnrt.corpus.notices import DroppedInputWarning


def write_folder(sample, names=None, encoding="utf-8"):
    folder = sample.folder / "texts"
    names = names or [f"{name}.txt" for name in sample.ids]
    for name, text in reversed(list(zip(names, sample.texts, strict=False))):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding)
    return folder


def pack(folder, kind):
    return shutil.make_archive(str(folder), kind, folder.parent, folder.name)


@pytest.mark.parametrize("kind", [None, "zip", "tar", "gztar", "xztar"])
def test_a_folder_or_its_archive(sample, kind):
    sample.ids = ["%C3%85land", "007", "7", "St._Ives", "p5", "p6"]
    folder = write_folder(sample)
    (folder / ".DS_Store").write_bytes(b"\0\xff")
    links = "# source, then target\n\n" + sample.as_csv(sample.link_rows()[1:], delimiter="\t")
    links = sample.write("links.tsv.gz", gzip.compress(links.encode()))
    corpus = read(pack(folder, kind) if kind else folder, links)
    sample.assert_clean(corpus)
    assert corpus.titles == ("Åland", *sample.ids[1:])
    assert corpus.notices == ()


def test_other_files_are_skipped_with_a_warning(sample):
    folder = write_folder(sample, ["a.txt", "b.MD", "LICENSE", "out/report.html", "c.pdf"])
    with pytest.warns(DroppedInputWarning, match="3 files of other kinds skipped: 'LICENSE'"):
        assert read(folder).ids == ("a", "b")


def test_subfolders_give_classes_and_tell_equal_names_apart(sample):
    folder = write_folder(sample, ["sea/1", "sea/2", "sea/3", "music/1"])
    for path in folder, pack(folder, "zip"):
        corpus = read(path, labels_column="folder")
        assert corpus.ids == ("music/1", "sea/1", "sea/2", "sea/3")
        assert corpus.labels == ("music", "sea", "sea", "sea")
        assert "ids include the folder" in corpus.notices[0]


def test_a_file_in_another_encoding_is_named(sample, refused):
    sample.texts[1] = "café"
    folder = write_folder(sample, encoding="cp1252")
    with refused("p2.txt, line 1.*--encoding"):
        read(folder)
    assert "café" in read(folder, encoding="cp1252").vocabulary


def test_bad_folders(sample, refused):
    with refused("holds no .txt files"):
        read(sample.folder)
    folder = write_folder(sample, ["a.txt", "a.md"])
    with refused("'a.md' and 'a.txt' would have the same id"):
        read(folder)
    with refused("--skip-rows.*does not apply"):
        read(folder, skip_rows=1)
    with refused("cannot unpack", OSError):
        read(sample.write("texts.tar.gz", b"not an archive"))


def test_a_member_that_claims_an_absurd_size(sample, refused):
    member = tarfile.TarInfo("a.txt")
    member.size = 2**50
    with refused("more than the limit of 16 GiB"):
        read(sample.write("texts.tar", member.tobuf(tarfile.GNU_FORMAT) + bytes(1024)))


def test_the_limit_is_on_the_unpacked_size(sample, monkeypatch, refused):
    monkeypatch.setattr("jaxnrt.readers.files.MAX_BYTES", 5000)
    sample.texts[0] *= 1000
    folder, table = write_folder(sample), sample.as_csv(sample.document_rows()).encode()
    for path in folder, pack(folder, "zip"), sample.write("docs.csv.gz", gzip.compress(table)):
        with refused("more than the limit"):
            read(path)


def test_one_text_a_line(sample, refused):
    sample.ids = list("012345")
    sample.texts[0] = sample.texts[0].replace(" ", ' "\u2028\f')
    lines = "\r\n".join(sample.texts) + "\r\n\r\n"
    sample.assert_clean(sample.read(lines, name="texts.txt", format="lines"))
    sample.assert_clean(sample.read("text\n" + lines, format="lines", skip_rows=1))
    with refused("--format.*lines"):
        sample.read(lines, name="texts.txt")


def test_a_blank_line_keeps_its_number(sample):
    corpus = read(sample.write("texts.txt", "\nsun\n\nmoon\n"), format="lines")
    assert corpus.counts.sum(axis=1).tolist() == [0, 1, 0, 1]
    assert corpus.notices == ("2 empty documents kept: '0', '2'",)


def test_a_table_under_another_name(sample):
    sample.assert_clean(sample.read(name="docs.txt"))
    sample.assert_clean(sample.read(name="docs.dat", format="csv"))
