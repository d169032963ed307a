"""Figures 4 and 5 of the NRT paper: the histogram and the trace of the number of topics.

Both samplers run 1,000 sweeps and keep the second half. They start from 200 topics; the paper
starts from ten for each document, which --most-topics 3000 allows.
"""

import argparse

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from benchmarks.output import save_figure
from benchmarks.planted_counts import GENERATORS
from jaxnrt import NRT, Corpus


def contenders(corpus: Corpus, num_sweeps: int, most_topics: int) -> dict[str, NRT]:
    run = {"num_warmup": num_sweeps // 2, "num_samples": num_sweeps // 2, "random_state": 0}
    wide = min(10 * corpus.num_documents, most_topics)
    return {
        "paper, truncated": NRT.paper(
            sampler="truncated", initial_topics=wide, max_topics=wide, **run
        ),
        "paper, slice": NRT.paper(initial_topics=wide, **run),
        "default": NRT(**run),
    }


def draw(name: str, model: NRT, histogram: Axes, trace: Axes) -> None:
    shares = model.topic_count_histogram()[0]
    label = f"{name}: {model.num_topics_} reported"
    histogram.bar(shares.index, shares, width=1, alpha=0.6, label=label)
    counts = np.hstack([part["active_topics"][0] for part in (model.warmup_trace_, model.trace_)])
    trace.semilogy(counts, linewidth=0.8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topics", type=int, nargs="+", choices=[3, 6, 12], default=[3, 6, 12])
    parser.add_argument("--sweeps", type=int, default=1000, help="the second half is kept")
    parser.add_argument("--most-topics", type=int, default=200, help="the paper has 10 D")
    arguments = parser.parse_args()
    figure = Figure((11, 3.2 * len(arguments.topics)), layout="constrained")
    rows = figure.subplots(len(arguments.topics), 2, squeeze=False)
    print("| True K | Model | Active topics, mean | Reported |\n|--:|---|--:|--:|")
    for truth, (histogram, trace) in zip(arguments.topics, rows, strict=True):
        corpus = GENERATORS[f"paper, {truth}"](random_state=0).corpus
        for name, model in contenders(corpus, arguments.sweeps, arguments.most_topics).items():
            draw(name, model.fit(corpus), histogram, trace)
            mean = model.trace_["active_topics"].mean()
            print(f"| {truth} | {name} | {mean:.1f} | {model.num_topics_} |", flush=True)
        histogram.axvline(truth, color="black", linestyle=":", label="truth")
        histogram.set(title=f"True K = {truth}", xlabel="active topics", ylabel="share of draws")
        histogram.xaxis.set_major_locator(MaxNLocator(integer=True))
        histogram.legend(fontsize="small")
        trace.axhline(truth, color="black", linestyle=":")
        trace.set(xlabel="sweep", ylabel="active topics")
        save_figure(figure, "paper-synthetic.png")


if __name__ == "__main__":
    main()
