"""Figures 6 to 15 of the NRT paper: five folds of Cora and of Citeseer, beside RTM.

NRT.paper() keeps the last 300 of 1,000 sweeps. The AUC is that of link_scores(evidence="topics")
for every model, RTM included. NRT.paper() runs on JAX, and the others on the native back end.
"""

import argparse

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.folds import fitted_folds
from benchmarks.output import print_header, print_row, save_figure
from jaxnrt import NRT, RTM
from jaxnrt.corpus.splits import Fold
from jaxnrt.evaluation import link_auc, paper_link_score, paper_word_score, perplexity
from jaxnrt.metrics.perplexity import from_links_alone
from jaxnrt.models.base import TopicModel

RTM_TOPICS = {"cora": (20, 30, 40, 50, 60), "citeseer": (2, 5, 10, 20, 30, 40, 50, 100)}
NRTS = {"NRT paper": NRT.paper(num_warmup=700, num_samples=300), "NRT": NRT()}
NAMES = {"NRT paper": "NRT.paper()", "NRT": "default NRT"}
# Each with its sign: 1 if higher is better.
MEASURES = {"Lp": 1, "Wp": 1, "Perplexity from links": -1, "Link AUC from topics": 1}


def measure(model: TopicModel, fold: Fold) -> dict[str, float]:
    tables = model.doc_topics_, model.topics_, fold.test.counts, fold.links
    proportions, counts = from_links_alone(model.doc_topics_, fold.test.counts, fold.links)
    scores = model.link_scores(fold.test, evidence="topics")
    values = (
        paper_link_score(*tables),
        paper_word_score(*tables),
        perplexity(proportions, model.topics_, counts),
        np.nanmean(link_auc(scores, fold.links)),
    )
    return {"Topics": model.num_topics_, **dict(zip(MEASURES, values, strict=True))}


def draw_chain(model: TopicModel, name: str, trace: Axes, histogram: Axes) -> None:
    parts = model.warmup_trace_, model.trace_
    trace.plot(np.hstack([part["log_likelihood"][0] for part in parts]), linewidth=0.8, label=name)
    trace.set(xlabel="sweep", title="Log-likelihood of a token")
    shares = model.topic_count_histogram()[0]
    histogram.bar(shares.index, shares, width=1)
    histogram.set(xlabel="active topics", title="Share of draws")


def run(corpus: str) -> None:
    figure = Figure((15, 11), layout="constrained")
    rows = figure.subplots(5, 2 + len(MEASURES))
    results = {}
    for label, estimator in NRTS.items():
        for number, (model, fold) in enumerate(fitted_folds(corpus, label, estimator)):
            results[NAMES[label], number] = measure(model, fold)
            draw_chain(model, NAMES[label], *rows[number, :2])
    rtms = {count: f"RTM, K = {count}" for count in RTM_TOPICS[corpus]}
    for count, name in rtms.items():
        folds = fitted_folds(corpus, f"RTM {count} logistic", RTM(count))
        results |= {(name, number): measure(*pair) for number, pair in enumerate(folds)}
    table = pd.DataFrame.from_dict(results, orient="index")
    for number, row in enumerate(rows):
        row[0].set_ylabel(f"fold {number + 1}")
        for axes, title in zip(row[2:], MEASURES, strict=True):
            values = table[title].xs(number, level=1)
            for colour, name in enumerate(NAMES.values()):
                axes.axhline(values[name], color=f"C{colour}", label=name)
            axes.plot(list(rtms), values[list(rtms.values())], "o-", color="C2", label="RTM")
            axes.set(xlabel="RTM's topics", title=title)
            axes.ticklabel_format(axis="y", scilimits=(-3, 4))
    figure.legend(*rows[0, -1].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    save_figure(figure, f"paper-{corpus}.png")
    report(corpus, table, list(rtms.values()))


def report(corpus: str, table: pd.DataFrame, rtms: list[str]) -> None:
    print_header(corpus, "Topics", "Lp / 1,000", "Wp / 1,000,000", *list(MEASURES)[2:])
    for name, means in table.groupby(level=0, sort=False).mean().iterrows():
        topics, lp, wp, words, auc = means
        print_row(name, f"{topics:.0f}", lp / 1e3, wp / 1e6, words, f"{auc:.3f}")
    signed = table[list(MEASURES)] * pd.Series(MEASURES)
    best_rtm = signed.loc[rtms].groupby(level=1).max()
    for name in NAMES.values():
        print_row(f"Folds where {name} beats every RTM", "", *(signed.loc[name] > best_rtm).sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=RTM_TOPICS, default=list(RTM_TOPICS))
    for name in parser.parse_args().corpora:
        run(name)
