"""How well real exports are read: the number of documents, and the matching of references by text.

    python -m benchmarks.real_exports scopus.csv wos_batches/ ...
    python -m benchmarks.real_exports --across scopus.csv wos.txt ...

References that have a DOI are matched without it, and the DOI then says whether the match is right.
Some papers have a second DOI, which shows as the same year, volume and first page. Matches to
papers with no DOI cannot be judged. The wrong matches are listed on standard error.

Few of Scopus's have one, so `--across` takes pairs of exports, and checks the first one's citations
against the second one's, among the papers that both have.

The manual's figures are of these public files on GitHub: coreofscience/python-bibx at bc14bde,
docs/examples/{scopus.ris,bit-pattern-savedrecs.txt}; Valdecy/pybibx at 20d5c4a,
assets/bibs/{scopus,mcda_scopus,wos,mcda_wos,wos_m}.bib; and michelleliu1027/black-silicon at
594ef5e, savedrecs.txt. Most wrong matches are of references with neither title nor page. With
--across, the databases' own gaps count as errors.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from benchmarks.output import print_header, print_row
from jaxnrt import read
from jaxnrt.corpus.bibliography import DOI_PREFIX, find_doi
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.readers.citations import Matcher, parse_reference, split_references
from jaxnrt.readers.documents import Layout
from jaxnrt.readers.read import read_documents

# A record's own id, found with no parser.
RECORD_ID = re.compile(rb"(?m)(?:^UT |\t|^@\w+\{ ?)((?:WOS|ISI):\w+)|(?:[,\"]|eid=)(2-s2\.0-\d+)")
DOI_AND_LABEL = re.compile(rf"(?i),? ?(?:DOI \[.*|(?:(?:DOI:? ?)+|https?://\S*?)?{DOI_PREFIX}\S+)")


def ids_in(path):
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return len({name for file in files for name in RECORD_ID.findall(file.read_bytes())})


def citations(documents):
    """Those that the DOIs give, and those that the same references give without them."""
    matcher, due, found = Matcher(documents.works, IdIndex(documents.ids)), set(), {}
    for source, cell in enumerate(documents.references):
        for text in filter(find_doi, split_references(cell)):
            whole, bare = map(parse_reference, (text, DOI_AND_LABEL.sub("", text)))
            due |= {(source, row) for row in matcher.by_name(whole)[:1] if row != source}
            rows = [row for row in matcher.by_text(bare) if row != source]
            if len(rows) == 1:
                found[source, rows[0]] = text
    return due, found


def is_on_its_page(text, works, row):
    reference = parse_reference(text)
    place = reference.year, reference.volume, reference.page
    return all(place) and place == (works.year[row], works.volume[row], works.page[row])


def shares(right, *totals):
    return [f"{right / total:.1%} ({right:,}/{total:,})" if total else "" for total in totals]


def without_dois(paths):
    columns = "Ids", "Documents", "Found", "DOI agrees", "Second DOI", "Right"
    print_header("Export", *columns)
    total = Counter()
    for path in map(Path, paths):
        documents = read_documents([path], Layout())
        works, (due, found) = documents.works, citations(documents)
        others = [link for link in found.keys() - due if works.doi[link[1]]]
        seconds = {link for link in others if is_on_its_page(found[link], works, link[1])}
        for link in sorted(set(others) - seconds):
            print(f"{found[link]}\n    taken for {works.doi[link[1]]}", file=sys.stderr)
        agreed = len(due & found.keys())
        tally = Counter(due=len(due), agreed=agreed, second=len(seconds), others=len(others))
        print_row(path, ids_in(path), len(documents.ids), *figures(tally))
        total += tally
    print_row("all", "", "", *figures(total))


def figures(tally):
    judged = tally["agreed"] + tally["others"]
    right = shares(tally["agreed"] + tally["second"], judged)
    return *shares(tally["agreed"], tally["due"], judged), tally["second"], *right


def across(paths):
    print_header("Export", "Papers in both", "Found", "Confirmed")
    for pair in zip(paths[::2], paths[1::2], strict=True):
        corpora = [read(path) for path in pair]
        names = [corpus.metadata["doi"].str.lower().to_numpy() for corpus in corpora]
        shared = set(names[0]) & set(names[1]) - {""}
        found, due = (
            {(source, target) for source, target in own[corpus.directed_links]}
            for own, corpus in zip(names, corpora, strict=True)
        )
        found, due = ({link for link in links if shared >= {*link}} for links in (found, due))
        print_row(pair[0], len(shared), *shares(len(found & due), len(due), len(found)))


if __name__ == "__main__":
    across(sys.argv[2:]) if sys.argv[1] == "--across" else without_dois(sys.argv[1:])
