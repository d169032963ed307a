"""New documents, and their links to a known corpus."""

from jaxnrt import Tokenizer, read
from jaxnrt.readers.new_documents import read_new_documents
from tests.corpus import invented_exports as invented


def test_new_papers_cite_known_ones(sample):
    known = read(sample.write("a.csv", invented.scopus(invented.PAPERS[:2])))
    new = read_new_documents(sample.write("b.csv", invented.scopus(invented.PAPERS[1:])), known)
    assert new.linked_to.toarray().tolist() == [[1, 0], [1, 1], [1, 1]]


def test_lists_of_tokens_are_read_as_they_were_for_the_fit(sample):
    old = sample.write("old.jsonl", '{"id": "a", "text": ["Tidal harbour", "silt"]}')
    new = sample.write("new.jsonl", '{"id": "b", "text": ["Tidal harbour"]}')
    known = read(old, tokenizer=Tokenizer(split="lists"))
    assert read_new_documents(new, known).texts == [["Tidal harbour"]]
