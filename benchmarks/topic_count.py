"""Can the number of topics be trusted? Fits of planted corpora, and of real ones."""

import argparse
from pathlib import Path

from benchmarks import agreement, planted_counts
from benchmarks.ledger import Ledger
from benchmarks.output import RESULTS
from benchmarks.peer import describe_setup

STUDIES = "planted", "repeats", "seeds", "starts", "shuffled"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--seeds", type=int, default=2, help="for each planted corpus")
    parser.add_argument("--split", type=int, default=0, help="the seed for the real corpora")
    parser.add_argument("--ledger", type=Path, default=RESULTS / "topic-count.jsonl")
    arguments = parser.parse_args()
    ledger = Ledger(arguments.ledger)
    reports = {
        "planted": lambda: planted_counts.report(ledger, arguments.seeds),
        "repeats": lambda: planted_counts.report_repeats(ledger, arguments.seeds),
        "seeds": lambda: agreement.report_seeds(ledger),
        "starts": lambda: agreement.report_starts(ledger, arguments.split),
        "shuffled": lambda: agreement.report_shuffled(ledger),
    }
    print(f"{describe_setup()}\nFinished fits are read from {arguments.ledger}, and added to it.")
    for study in arguments.studies:
        reports[study]()


if __name__ == "__main__":
    main()
