"""Four tiny corpora whose posterior number of topics is known exactly.

The probabilities, of 1, 2, ... used topics, are sums over all partitions of the six tokens, rounded
to four places. The options are keywords of `Config`.
"""

LINKS = [(0, 1), (1, 2)]
TRUNCATION = 4

_PAPER = {
    "field": "beta",
    "a0": 1.0,
    "c0": 1.0,
    "b0": 1.0,
    "eta": 0.5,
    "coupling": 1.0,
    "normalize_degree": False,
    "exposure": False,
    "mass": 1.0,
    "rate": 1.0,
}

COUNTS = {
    "A": [[2, 0, 0], [1, 1, 0], [0, 0, 2]],
    "B": [[2, 1, 0], [0, 1, 0], [0, 0, 2]],
    "C": [[2, 0, 0], [1, 1, 0], [0, 0, 2]],
    "D": [[3, 0, 0], [0, 1, 0], [0, 0, 2]],
}

OPTIONS = {
    "A": _PAPER,
    "B": {
        "field": "binary",
        "a0": 1.0,
        "c0": 3.0,
        "b0": 0.5,
        "eta": 0.5,
        "coupling": 3.0,
        "normalize_degree": True,
        "exposure": True,
        "mass": 2.0,
        "rate": 0.5,
    },
    # Ignoring the links moves A by only 0.01 in total variation, and C by 0.12.
    "C": {**_PAPER, "a0": 0.3, "c0": 0.3, "coupling": 10.0},
}
OPTIONS["D"] = {**OPTIONS["B"], "burstiness": 0.7}

EXPECTED = {
    "truncated": {
        "A": [0.0809, 0.5692, 0.3215, 0.0284],
        "B": [0.3774, 0.5589, 0.0627, 0.0010],
        "C": [0.1711, 0.5921, 0.2229, 0.0139],
        "D": [0.4762, 0.4805, 0.0431, 0.0002],
    },
    "slice": {
        "A": [0.0362, 0.3302, 0.4200, 0.1814, 0.0305],
        "B": [0.2026, 0.5517, 0.2176, 0.0268, 0.0013],
        "C": [0.0842, 0.4102, 0.3705, 0.1190, 0.0154],
        "D": [0.2506, 0.5538, 0.1880, 0.0074, 0.0001],
    },
}
