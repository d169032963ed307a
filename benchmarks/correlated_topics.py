"""CTM against LDA on the Associated Press, by ten folds (Blei and Lafferty, 2006 and 2007).

A model sees a share of each hidden document and predicts the rest. To save time, both models run
shorter than their defaults.
"""

import argparse
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.folds import fitted_folds
from benchmarks.output import print_header, print_row, save_figure
from jaxnrt import CTM, LDA
from jaxnrt.evaluation import completion_perplexity

NUM_FOLDS, CONTROL_FOLDS = 10, 2
OBSERVED = 0.05, 0.1, 0.25, 0.5, 0.75, 0.9


def short_runs(count: int) -> dict[str, LDA | CTM]:
    """Shorter than the defaults, and about equally long."""
    return {
        "LDA": LDA(count, num_start_sweeps=200, num_warmup=0, num_samples=250),
        "CTM": CTM(count, num_start_sweeps=200, num_iterations=100),
    }


def perplexities(topic_counts: list[int]) -> pd.DataFrame:
    """A column for each model."""
    rows = []
    for count in topic_counts:
        for name, estimator in short_runs(count).items():
            folds = fitted_folds("ap", f"{name} {count} short", estimator, NUM_FOLDS)
            rows += [
                (count, share, number, name, completion_perplexity(model, fold.test, share))
                for number, (model, fold) in enumerate(folds)
                for share in (OBSERVED if count == max(topic_counts) else [0.5])
            ]
    table = pd.DataFrame(rows, columns=["K", "Share observed", "fold", "model", "perplexity"])
    return table.pivot(index=list(table.columns[:3]), columns="model", values="perplexity")


def report_defaults(count: int) -> None:
    """LDA gains from a longer run, so check on a few folds how much of the gap remains."""
    print_header(f"K = {count}, {CONTROL_FOLDS} folds", *(f"{share:g}" for share in OBSERVED))
    models = {f"{name} {count} short": model for name, model in short_runs(count).items()}
    for label, estimator in (models | {f"LDA {count}": LDA(count)}).items():
        scores = [
            [completion_perplexity(model, fold.test, share) for share in OBSERVED]
            for model, fold in islice(
                fitted_folds("ap", label, estimator, NUM_FOLDS), CONTROL_FOLDS
            )
        ]
        print_row(label, *np.mean(scores, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topics", type=int, nargs="+", default=[10, 30, 100])
    topic_counts = parser.parse_args().topics
    table, most = perplexities(topic_counts), max(topic_counts)
    views = {
        "Half of each document observed": table.xs(0.5, level="Share observed"),
        f"K = {most}": table.xs(most, level="K"),
    }
    figure = Figure((10, 6), layout="constrained")
    for (title, view), (upper, lower) in zip(views.items(), figure.subplots(2, 2).T, strict=True):
        means = view.groupby(level=0).mean()[["LDA", "CTM"]]
        gaps = (view["CTM"] / view["LDA"] - 1).groupby(level=0)
        means.plot(ax=upper, marker="o", title=title, ylabel="perplexity of the rest")
        lower.errorbar(means.index, 100 * gaps.mean(), 100 * gaps.sem(), marker="o", color="C1")
        lower.axhline(0, color="C0")
        lower.set(xlabel=means.index.name, ylabel="CTM against LDA, % (one standard error)")
        print_header(means.index.name, "LDA", "CTM", "Gap", "Folds that CTM leads", num_left=0)
        for value, gap in gaps:
            print_row(f"{value:g}", *means.loc[value], f"{gap.mean():+.1%}", (gap < 0).sum())
    save_figure(figure, "correlated-topics.png")
    report_defaults(most)


if __name__ == "__main__":
    main()
