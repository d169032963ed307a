"""Measure the manual's figures again, one benchmark after another. It takes some hours.

Each benchmark's tables go to a file of its name, and its pictures to docs/figures.
"""

import argparse
import shlex
import shutil
import subprocess
import sys

from benchmarks.output import RESULTS

# The arguments of each run of a benchmark.
RUNS = {
    "fit_time": [
        "--corpora cora cora-abstracts vispub",
        "--corpora pubmed wikispeedia --seeds 1 --peer-sweeps 100",
    ],
    "operations": [""],
    "sweep_speed": [
        "--burn-in 30 --rounds 7 --sweeps 6",
        "--corpus wikispeedia --topics 1024 --burn-in 10 --rounds 3 --sweeps 2",
        *(
            f"--jax --corpus {corpus} --topics {topics} --sampler {sampler}"
            for corpus, topics in (("cora", 64), ("vispub", 128))
            for sampler in ("truncated", "slice")
        ),
    ],
    "scale": [""],
    "sharding": [""],
    "backends": [""],
    "topic_count": [""],
    "convergence": [""],
    "noise": [""],
    "prediction": [""],
    "predictive_checks": [""],
    "baselines": [""],
    "themes": [""],
    "word_rules": [""],
    "large_exports": [
        run
        for size in (10_000, 100_000)
        for run in (
            f"write {RESULTS.as_posix()}/exports {size}",
            f"read {RESULTS.as_posix()}/exports/scopus.csv",
            f"read {RESULTS.as_posix()}/exports/wos.txt",
        )
    ],
    "large_report": [""],
    "paper_figures": [""],
    "paper_experiments": [""],
    "correlated_topics": [""],
}


def measure(name: str) -> bool:
    """Whether every run ended well. Only then are the tables kept, so that `--resume` can tell."""
    tables = ""
    for arguments in RUNS[name]:
        heading = f"$ python -m benchmarks.{name} {arguments}".strip()
        print(heading, flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}", *shlex.split(arguments)]
        run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        print(run.stdout, flush=True)
        if run.returncode:
            return False
        tables += f"{heading}\n{run.stdout}\n"
    (RESULTS / f"{name}.md").write_text(tables, encoding="utf-8")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS), metavar="NAME")
    parser.add_argument("--resume", action="store_true", help=f"do not empty {RESULTS} first")
    arguments = parser.parse_args()
    if not arguments.resume and RESULTS.exists():
        shutil.rmtree(RESULTS)
    RESULTS.mkdir(parents=True, exist_ok=True)
    due = [name for name in arguments.only if not (RESULTS / f"{name}.md").exists()]
    if failed := [name for name in due if not measure(name)]:
        sys.exit(f"These failed: {', '.join(failed)}. The others' tables are in {RESULTS}.")
    print(f"The tables are in {RESULTS}.")


if __name__ == "__main__":
    main()
