"""The word rules on vispub: link prediction under each, and plurals among the words shown.

python -m benchmarks.word_rules
"""

from benchmarks.output import print_header, print_row
from jaxnrt import NRT, Tokenizer, read
from jaxnrt.datasets.downloads import locate
from jaxnrt.datasets.published import VISPUB
from jaxnrt.evaluation import cross_validate

COLUMNS = {"id_column": "Paper DOI", "text_columns": ["Paper Title", "Abstract"]}


def has_a_plural(words):
    plurals = {end for word in words for end in (f"{word}s", f"{word}es", f"{word[:-1]}ies")}
    return bool(plurals & set(words))


def main():
    path, model = locate(VISPUB, f"vispub/{VISPUB.name}"), NRT(random_state=0, progress=False)
    print_header(
        "Rules", "Words", "Link AUC, by fold", "Mean", "Topics", "With a plural", "As shown"
    )
    for rules in (1, 3):
        corpus = read(path, **COLUMNS, links_column="References", tokenizer=Tokenizer(rules=rules))
        auc = cross_validate(model, corpus, 3)["link_auc"]
        topics, words = model.fit(corpus).topics_, model._topic_words()
        shown = [words.frequent(topic, 10) for topic in range(len(topics))]
        plurals = (sum(map(has_a_plural, lists)) for lists in (model.top_words(10), shown))
        folds = ", ".join(f"{value:.4f}" for value in auc)
        print_row(rules, corpus.num_words, folds, auc.mean(), len(topics), *plurals, digits=4)


if __name__ == "__main__":
    main()
