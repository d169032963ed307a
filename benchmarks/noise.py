"""What default fits find in noise, and in small corpora with subjects. All links are random.

Each cell is 20 corpora, with two links for each document. A planted subject has 30 words, and a
tenth of the tokens are noise. Purity is the themes' homogeneity: 1 if no theme mixes subjects.
"""

import warnings

import numpy as np
from sklearn.metrics import homogeneity_score

from benchmarks.output import print_header, print_row
from jaxnrt import NRT, Corpus, datasets
from jaxnrt.corpus.structure import has_structure

SEEDS = range(20)
KINDS = {
    "5 of 300 even words": (5, 300),
    "30 of 500 even words": (30, 500),
    "60 of 2,000 by Zipf's law": (60, 2000, 1),
    "The same, repeating their own": (60, 2000, 1, 200),
}


def noise(seed, size, length, num_words, exponent=0, evenness=None) -> Corpus:
    """With `evenness`, each document repeats some words of its own."""
    random, weights = np.random.default_rng(seed), np.arange(1.0, num_words + 1) ** -exponent
    weights /= weights.sum()
    own = random.dirichlet(evenness * weights, size) if evenness else np.tile(weights, (size, 1))
    lengths = random.integers(length // 2 + 1, 3 * length // 2 + 1, size)
    return Corpus(random.multinomial(lengths, own), random.integers(size, size=(2 * size, 2)))


def with_subjects(seed, size, length, number) -> tuple[Corpus, np.ndarray]:
    """Each has 30 words, and a tenth of the tokens are of any."""
    random, subjects = np.random.default_rng(seed), np.arange(size) % number
    weights = 0.9 * np.repeat(np.eye(number), 30, axis=1) / 30 + 0.1 / (30 * number)
    counts = random.multinomial(length, weights[subjects])
    return Corpus(counts, random.integers(size, size=(2 * size, 2))), subjects


def fit(corpus: Corpus, seed: int) -> NRT:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No subjects were found")
        return NRT(random_state=seed, progress=False).fit(corpus)


def count_empty_answers(*shape) -> int:
    """The seeds that give one topic, one theme and no coupling."""
    models = (fit(noise(seed, *shape), seed) for seed in SEEDS)
    found = [(m.num_topics_, len(m.themes()), m.hyperparameters_["coupling"]) for m in models]
    return found.count((1, 1, 0))


def recover(*shape) -> np.ndarray:
    """For each seed: the topics, the themes, the coupling, and the themes' purity."""
    rows = []
    for seed in SEEDS:
        corpus, subjects = with_subjects(seed, *shape)
        model = fit(corpus, seed)
        purity = homogeneity_score(subjects, model.themes().labels)
        counts = model.num_topics_, len(model.themes())
        rows.append((*counts, model.hyperparameters_["coupling"], purity))
    return np.array(rows)


def main():
    sizes = 50, 100, 300, 1000
    print_header("Words of a document", *(f"{size:,}" for size in sizes))
    for name, kind in KINDS.items():
        print_row(name, *(count_empty_answers(size, *kind) for size in sizes))
    print_header("Documents, words, subjects", "Topics", "Themes", "No coupling", "Least purity")
    for shape in (50, 8, 3), (50, 30, 8), (100, 30, 4), (240, 15, 8), (300, 5, 4), (1000, 5, 4):
        topics, themes, couplings, purities = recover(*shape).T
        counts = (topics == shape[2]).sum(), (themes == shape[2]).sum(), (couplings == 0).sum()
        print_row(", ".join(map(str, shape)), *counts, purities.min(), digits=2)
    counts = datasets.load_vispub().counts
    orders = [np.random.default_rng(seed).permutation(counts.shape[0]) for seed in SEEDS]
    print_header("Abstracts of vispub", "With structure", num_left=0)
    for size in 20, 30, 50, 100:
        print_row(size, sum(has_structure(counts[order[:size]]) for order in orders))


if __name__ == "__main__":
    main()
