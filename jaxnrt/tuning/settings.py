"""The settings of the search and of the test of the links, as in docs/model.md."""

# score = fit - COMPLEXITY_WEIGHT * complexity - (K / (scale * detail))^2, for each token.
# A weight of 1 would give a lower bound on the evidence, which is loose and drops weak topics. This
# one lies between what a spare topic and the weakest true one add in the paper's synthetic data.
COMPLEXITY_WEIGHT = 0.4
# The last term is the price of reading and sampling more topics. Its scale grows with the corpus,
# so that a small one does not give each document a topic, up to a limit set with Cora, Citeseer,
# cora-abstracts and vispub in view. No search starts from more topics than that limit. The floor
# lets a few dozen short texts pay for their subjects.
TOKENS_PER_SCALE, LEAST_SCALE, TOPIC_SCALE = 40, 125, 800

# Up to so many, a random start is as good as topics grown by splits. It is the usual start.
FEW_TOPICS = 16
# Between neighbouring counts on the way down.
MERGE_RATIO = 1.125
# In units of the scores' noise: a count this far below the best has no say in the result, and a
# slope of up to this much between neighbouring counts may be chance.
FAR_BELOW, FLAT = 5, 3

# A round is so many sweeps, after which the priors are tuned.
ROUND_SWEEPS = 5
# A step has the most rounds with FEW_TOKENS, whose scores are noisy, or FEW_TOPICS, where each
# topic matters. With more of both, it has fewer in proportion.
MOST_ROUNDS, FEW_TOKENS = 8, 10_000

# A larger text is searched on a sample, and its first, broad topics are found on a smaller one.
MOST_TOKENS, FIRST_TOKENS = 2**21, 2**18
# An accelerator could sweep any text, but the host must still split, merge and tune.
MOST_TOKENS_ON_ACCELERATORS = 2**23
# A sample of fewer, long documents would give each a topic of its own, so they are thinned instead.
FEWEST_DOCS = 2**12
