"""A default NRT with plurals counted apart and with their singulars (`Tokenizer.lemmatize`).

    python -m benchmarks.word_rules

Each seed holds out another fifth of the documents for link prediction. NMI is against the labels,
where a corpus has them. NPMI is always measured on the lemmatised vocabulary, so that a word and
its plural, which do share documents, do not pass for coherence. The last table has the common
phrases that lemmatising spells anew, since themes are named by them.
"""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.corpora import load_cora_abstracts
from benchmarks.output import print_header, print_row
from benchmarks.themes import data_folder
from jaxnrt import NRT, Corpus, Tokenizer, read
from jaxnrt.corpus.splits import document_folds
from jaxnrt.evaluation import score_fold
from jaxnrt.metrics.topics import coherence

SEEDS = range(5)
COLUMNS = {
    "Words": "{:,.0f}",
    "Reading, CPU s": "{:.2f}",
    "Topics": "{:.0f}",
    "With a plural pair": "{:.0%}",
    "Link AUC": "{:.4f}",
    "Recall at 20": "{:.3f}",
    "Topic NMI": "{:.3f}",
    "Theme NMI": "{:.3f}",
    "NPMI": "{:.3f}",
}


def read_vispub(tokenizer):
    return read(
        next(data_folder("vispub").glob("*.csv*")),
        id_column="Paper DOI",
        text_columns=["Paper Title", "Abstract"],
        links_column="References",
        labels_column="Conference",
        tokenizer=tokenizer,
    )


def read_cora_abstracts(tokenizer):
    """It is published as counts of unstemmed words, which are written out as texts."""
    corpus = load_cora_abstracts()
    words = np.array((data_folder("cora-abstracts") / "vocab.txt").read_text().split())
    texts = [". ".join(np.repeat(words, counts)) for counts in corpus.counts.toarray()]
    return Corpus.from_texts(texts, corpus.directed_links, tokenizer=tokenizer)


def has_a_plural(words):
    plurals = {end for word in words for end in (f"{word}s", f"{word}es", f"{word[:-1]}ies")}
    return bool(plurals & set(words))


def measure(corpus, common, seed):
    """`common` has the same documents, lemmatised."""
    fold = next(document_folds(corpus, random_state=seed))
    model = NRT(random_state=seed, progress=False, num_threads=1).fit(fold.train)
    scores, theme_nmi = score_fold(model, fold), np.nan
    if corpus.labels:
        theme_nmi = normalized_mutual_info_score(fold.train.labels, model.themes().labels)
    to_common = replace(common.tokenizer, stop_words=None).count(
        corpus.vocabulary, common.vocabulary
    )
    return {
        "Topics": model.num_topics_,
        "With a plural pair": np.mean([has_a_plural(words) for words in model.top_words(10)]),
        "Link AUC": scores["link_auc"],
        "Recall at 20": scores["link_recall_at_20"],
        "Topic NMI": scores.get("label_nmi", np.nan),
        "Theme NMI": theme_nmi,
        "NPMI": coherence(model.topics_ @ to_common, common.counts).mean(),
    }


def summary(values, form):
    """The mean, and the range over the seeds."""
    if values.isna().any():
        return ""
    mean, low, high = (form.format(value) for value in values.agg(["mean", "min", "max"]))
    return mean if low == high else f"{mean} ({low} to {high})"


def respelled_phrases():
    usual, lemmatised = (
        read_vispub(Tokenizer(lemmatize=lemmatize)).details.phrases.names[:100]
        for lemmatize in (False, True)
    )
    changed = [name for name in lemmatised if name not in usual]
    print_header("Of vispub's 100 commonest phrases, respelled", "Such as", num_left=2)
    print_row(len(changed), ", ".join(changed[:12]))


def main():
    print_header("Corpus", "`lemmatize`", *COLUMNS, num_left=2)
    for name, load in (("vispub", read_vispub), ("cora-abstracts", read_cora_abstracts)):
        common = load(Tokenizer(lemmatize=True))  # and the timings have no imports in them
        for lemmatize in (False, True):
            start = time.process_time()
            corpus = load(Tokenizer(lemmatize=lemmatize))
            reading = {"Words": corpus.num_words, "Reading, CPU s": time.process_time() - start}
            runs = pd.DataFrame(reading | measure(corpus, common, seed) for seed in SEEDS)
            print_row(name, lemmatize, *(summary(runs[key], form) for key, form in COLUMNS.items()))
    respelled_phrases()


if __name__ == "__main__":
    main()
