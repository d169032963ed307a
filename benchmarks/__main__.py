"""Measure the figures that a user needs: speed, memory and the quality of a default fit.

That takes about 20 minutes on two cores, and the studies of --long take some hours. Each benchmark
also runs alone, as `python -m benchmarks.NAME`.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.output import RESULTS

EXPORTS = (RESULTS / "exports").as_posix()
# The arguments of each run of a benchmark.
FIGURES = {
    "operations": [""],
    "fit_time": [
        "--corpora cora cora-abstracts vispub",
        "--corpora pubmed wikispeedia --seeds 1 --peer-sweeps 100",
    ],
    "sweep_speed": [
        "--burn-in 30 --rounds 7 --sweeps 6",
        "--corpus wikispeedia --topics 1024 --burn-in 10 --rounds 3 --sweeps 2",
    ],
    "large_exports": [
        f"write {EXPORTS} 100000",
        f"read {EXPORTS}/scopus.csv",
        f"read {EXPORTS}/wos.txt",
    ],
    "held_out": ["--studies peer --corpora cora vispub"],
    "prediction": ["--studies new missing"],
    "themes": ["--studies classes update --seeds 2"],
}
STUDIES = {
    "sweep_speed": [
        f"--jax --corpus {corpus} --topics {topics} --sampler {sampler}"
        for corpus, topics in (("cora", 64), ("vispub", 128))
        for sampler in ("truncated", "slice")
    ],
    "scale": [""],
    "sharding": [""],
    "backends": [""],
    "held_out": [""],
    "topic_count": [""],
    "convergence": [""],
    "noise": [""],
    "prediction": [""],
    "suggestions": [""],
    "predictive_checks": [""],
    "baselines": [""],
    "themes": [""],
    "word_rules": [""],
    "large_report": [""],
    "paper_figures": [""],
    "paper_experiments": [""],
    "correlated_topics": [""],
}
# They need an accelerator, JAX's plugin for one, or exports that cannot be shared.
APART = [
    *("accelerator", "compiled", "device", "host_time"),
    *("export_themes", "real_exports", "shared_references"),
]


def measure(name: str, runs: list[str], path: Path) -> bool:
    """Whether every run ended well. Only then are the tables kept, so that `--resume` can tell."""
    tables = ""
    for arguments in runs:
        heading = f"$ python -m benchmarks.{name} {arguments}".strip()
        print(heading, flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}", *shlex.split(arguments)]
        run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        print(run.stdout, flush=True)
        if run.returncode:
            return False
        tables += f"{heading}\n{run.stdout}\n"
    path.write_text(tables, encoding="utf-8")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"These run only alone: {', '.join(APART)}.",
    )
    parser.add_argument("--long", action="store_true", help=f"run {', '.join(STUDIES)}")
    parser.add_argument("--only", nargs="+", metavar="NAME", help=f"of {', '.join(FIGURES)}")
    parser.add_argument("--resume", action="store_true", help="keep the finished tables and fits")
    arguments = parser.parse_args()
    runs, kind = (STUDIES, "studies") if arguments.long else (FIGURES, "figures")
    names, folder = arguments.only or list(runs), RESULTS.with_name(kind)
    if unknown := [name for name in names if name not in runs]:
        parser.error(f"{unknown[0]} is none of the {kind}: {', '.join(runs)}")
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{name}.md" for name in names}
    if not arguments.resume:
        shutil.rmtree(RESULTS, ignore_errors=True)
        for path in paths.values():
            path.unlink(missing_ok=True)
    due = [name for name in names if not paths[name].exists()]
    if failed := [name for name in due if not measure(name, runs[name], paths[name])]:
        sys.exit(f"These failed: {', '.join(failed)}. The others' tables are in {folder}.")
    print(f"The tables are in {folder}.")


if __name__ == "__main__":
    main()
