"""Geweke's (2004) test: two ways to draw from the joint distribution of parameters and tokens.

One is the model itself, written here in NumPy. The other alternates the sampler's sweeps with new
tokens given the parameters. Exposure stays fixed, and both ways condition on at most MAX_TOKENS
tokens. The chains start from the model, so they need no warm-up.
"""

import numpy as np
from scipy import special

from jaxnrt.posterior.repeats import REPEAT
from jaxnrt.samplers import read_state
from jaxnrt.samplers.kernels.tokens import Tokens
from jaxnrt.samplers.state import Slices, Slots, State
from tests.samplers.exact_cases import COUNTS, LINKS
from tests.samplers.kernels.monte_carlo import difference_z
from tests.samplers.many_chains import MAX_TOKENS, NUM_CHAINS, select

# Changes to the exact cases. With those, each field is tested with a0 = c0 and without.
CHANGES = {
    "A": {"a0": 0.7, "c0": 0.4, "b0": 0.6, "eta": 0.3, "coupling": 4.0, "mass": 1.5, "rate": 0.4},
    "B": {"a0": 2.0, "c0": 2.0, "b0": 1.5, "eta": 0.8, "coupling": 2.0, "mass": 1.5, "rate": 0.7},
    "D": {"c0": 1.5, "b0": 1.5, "eta": 0.3, "coupling": 2.0, "mass": 1.5, "rate": 1.0},
}
DOCS = WORDS = 3
ENDS = np.transpose(LINKS)


def geweke_z(chains, num_rounds, sweeps_per_round=2):
    """z-scores of the differences between the two ways, for each of the statistics."""
    model = JaxModel(chains)

    def swept(world):
        state, chains.tokens = model.as_state(world)
        for _ in range(sweeps_per_round):
            state, info = chains.step(state)
        assert np.sum(info.paused) <= 4
        return model.from_state(state, world["tokens"])

    return compare(model, swept, num_rounds)


def compare(model, swept, num_rounds):
    """`swept` takes a world through a sampler."""
    direct = np.concatenate([model.statistics(model.draw()) for _ in range(num_rounds // 2)])
    world, visited = model.draw(), []
    for _ in range(num_rounds):
        world = swept(world)
        visited.append(model.statistics(world))
        world = model.redraw_tokens(world)
    return difference_z(np.mean(visited, axis=0), direct)


class Model:
    """Worlds are dictionaries of arrays whose axes are chain, topic, then document or word.

    But "tokens" lists each chain's topics, documents and words, in the order of a corpus.
    """

    def __init__(self, sampler, case, config, random):
        self.config, self.random, self.infinite = config, random, sampler == "slice"
        self.shape = (NUM_CHAINS, self.config.capacity)
        lengths = np.sum(COUNTS[case], axis=1)
        self.exposure = lengths / lengths.mean() if self.config.exposure else np.ones(DOCS)
        degree_products = np.bincount(ENDS.ravel())[ENDS].prod(axis=0)
        self.coupling = self.config.coupling / degree_products ** (self.config.normalize_degree / 2)

    def draw(self):
        world = self._with_tokens(self._prior())
        while (excluded := self._is_excluded(world)).any():
            world = select(excluded, self._with_tokens(self._prior()), world)
        return world

    def redraw_tokens(self, world):
        atoms = world
        if self.infinite:
            # Given the used atoms, the others are a fresh process thinned to those with no token.
            free = _sizes(world) == 0
            fresh = self._prior(free)
            thinned = self.random.exponential(size=self.shape) < self._rates(fresh).sum(axis=-1)
            atoms = with_atoms(world, free, {**fresh, "pi": np.where(thinned, 0, fresh["pi"])})
        proposal = self._with_tokens(atoms)
        return select(self._is_excluded(proposal), world, proposal)

    def statistics(self, world):
        """Sums over the topics of bounded functions of every variable, as (chain, statistic)."""
        pi, q, r, theta = world["pi"][..., None], world["q"], world["r"], world["theta"]
        by_doc, by_word = world["counts"].sum(axis=3), world["counts"].sum(axis=2)
        sizes = _sizes(world)[..., None]
        of_topics = [
            _squash(pi),
            _squash(pi) * _squash(sizes),
            q,
            q * r,
            q**2,
            (q[..., ENDS[0]] - q[..., ENDS[1]]) ** 2,
            r[..., ENDS[0]] & r[..., ENDS[1]],
            _squash(world["beta"]),
            _squash(world["beta"]) * r,
            _squash(self._rates(world)),
            _squash(self._rates(world)) * _squash(by_doc),
            _squash(by_doc),
            theta**2,
            theta * _squash(by_word),
        ]
        terms = np.concatenate(of_topics, axis=-1)
        sums = [(sizes > 0).sum(axis=1), (terms * (sizes > 0)).sum(axis=1)]
        if self.config.burstiness:
            topics, docs, _ = world["tokens"].swapaxes(0, 1)
            is_repeat = (topics == REPEAT)[..., None] & (docs[..., None] == np.arange(DOCS))
            repeats, rates = _squash(is_repeat.sum(axis=1)), self._rates(world).sum(axis=1)
            sums += [repeats, repeats * _squash(rates)]
        # Only the truncated model has a definite list of unused topics.
        return np.concatenate(sums if self.infinite else [*sums, terms.sum(axis=1)], axis=-1)

    def _prior(self, free=True):
        config, random = self.config, self.random
        if self.infinite:
            # Bondesson's series, in the `free` slots. What it leaves out weighs about 1e-9.
            arrivals = np.cumsum(random.exponential(1 / config.mass, self.shape) * free, axis=1)
            pi = random.exponential(1 / config.rate, self.shape) * np.exp(-arrivals)
        else:
            pi = random.gamma(config.mass / config.capacity, 1 / config.rate, self.shape)
        logit = self._field_logits()
        q = special.expit(logit)
        return {
            "pi": pi,
            "logit": logit,
            "q": q,
            "r": random.random(q.shape) < q,
            "beta": random.gamma(config.b0, size=q.shape),
            "theta": random.dirichlet([config.eta] * WORDS, self.shape),
            "counts": np.zeros((*self.shape, DOCS, WORDS), int),
        }

    def _field_logits(self):
        """Exact draws of the field, by rejection from the prior with no links."""
        config, random = self.config, self.random
        wanted, kept = np.prod(self.shape), []
        while sum(map(len, kept)) < wanted:
            size = (wanted // 2, DOCS)
            if config.field == "beta":
                on, off = (random.gamma(shape, size=size) for shape in (config.a0, config.c0))
                logit = np.log(on / off)
            else:
                on = random.random(size) < config.a0 / (config.a0 + config.c0)
                logit = np.where(on, np.inf, -np.inf)
            q = special.expit(logit)
            energy = (self.coupling * (q[:, ENDS[0]] - q[:, ENDS[1]]) ** 2).sum(axis=1)
            kept.append(logit[random.exponential(size=len(q)) > energy])
        return np.concatenate(kept)[:wanted].reshape(*self.shape, DOCS)

    def _rates(self, world):
        return self.exposure * world["r"] * world["pi"][..., None] * world["beta"]

    def _with_tokens(self, world):
        rates = self._rates(world)[..., None] * world["theta"][:, :, None]
        counts = self.random.poisson(rates)
        return {**world, "counts": counts, "tokens": self._tokens_of(counts)}

    def _tokens_of(self, counts):
        """Each mention gives a logarithmic number, and the tokens of a word come in random order.

        The first of a mention's tokens has its topic, and the others are repeats.
        """
        cells = np.repeat(np.nonzero(counts), counts[counts > 0], axis=1)
        sizes = self.random.logseries(-np.expm1(-self.config.burstiness), cells.shape[1])
        mentions = self.random.permutation(np.repeat(np.arange(len(sizes)), sizes))
        mentions = mentions[np.lexsort(cells[[3, 2, 0]][:, mentions])]
        chain, topics, docs, words = cells[:, mentions]
        is_first = np.isin(np.arange(len(mentions)), np.unique(mentions, return_index=True)[1])
        places = np.minimum(np.arange(len(chain)) - np.searchsorted(chain, chain), MAX_TOKENS)
        lists = np.tile(np.int32([0, DOCS, WORDS])[:, None], (NUM_CHAINS, 1, MAX_TOKENS + 1))
        lists[chain, :, places] = np.column_stack([np.where(is_first, topics, REPEAT), docs, words])
        return lists

    def _is_excluded(self, world):
        return world["tokens"][:, 1, MAX_TOKENS] < DOCS

    def _with_topics(self, tokens, topics):
        """The tokens and counts of a world, once a sweep has given the tokens these topics."""
        tokens, counts = tokens.copy(), np.zeros((*self.shape, DOCS, WORDS), int)
        tokens[:, 0, :MAX_TOKENS] = topics
        chain, place = np.nonzero((tokens[:, 0] != REPEAT) & (tokens[:, 1] < DOCS))
        np.add.at(counts, (chain, *tokens[chain, :, place].T), 1)
        return {"tokens": tokens, "counts": counts}


class JaxModel(Model):
    def __init__(self, chains):
        super().__init__(chains.sampler, chains.case, chains.config, chains.random)
        self.data = chains.data

    def as_state(self, world):
        if self.infinite:
            # The sampler's free slots are not atoms: they carry marks from the prior.
            world = with_atoms(world, _sizes(world) == 0, self._prior())
        in_rows = np.argsort(self.data.doc_rows)
        counts = world["counts"][:, :, in_rows]

        def by_doc(table, dtype=np.float32):
            return table[..., in_rows].swapaxes(1, 2).astype(dtype)

        slots = Slots(
            pi=world["pi"].astype(np.float32),
            q_logit=by_doc(world["logit"]) if self.config.field == "beta" else None,
            r=by_doc(world["r"], bool),
            beta=by_doc(world["beta"]),
            theta=world["theta"].swapaxes(1, 2).astype(np.float32),
            doc_counts=counts.sum(axis=3).swapaxes(1, 2).astype(np.int32),
            word_counts=counts.sum(axis=2).swapaxes(1, 2).astype(np.int32),
            sizes=_sizes(world).astype(np.int32),
            rounds=np.zeros(self.shape, np.int32),
        )
        topics, docs, words = world["tokens"][:, :, None, :MAX_TOKENS].swapaxes(0, 1)
        rows = np.append(self.data.doc_rows, DOCS).astype(np.int32)[docs]
        is_alike = (docs == docs.swapaxes(1, 2)) & (words == words.swapaxes(1, 2))
        ranks = np.triu(is_alike, 1).sum(axis=1, keepdims=True, dtype=np.int32)
        zeros = np.zeros(NUM_CHAINS, np.int32)
        slices = Slices(np.zeros_like(topics), zeros, zeros > 0) if self.infinite else None
        return State(slots, topics, slices), {"tokens": Tokens(rows, words), "ranks": ranks}

    def from_state(self, state, tokens):
        values = read_state(state, self.data)
        world = {name: values[name].swapaxes(1, 2) for name in ("q", "r", "beta")}
        logit = world["q"] if state.slots.q_logit is None else self._read_logit(state)
        world |= self._with_topics(tokens, np.asarray(state.token_topics)[:, 0])
        return dict(world, logit=logit, pi=values["pi"], theta=values["theta"])

    def _read_logit(self, state):
        return np.asarray(state.slots.q_logit)[:, np.asarray(self.data.doc_rows)].swapaxes(1, 2)


def with_atoms(world, slots, atoms):
    return world | select(slots, atoms, {name: world[name] for name in atoms})


def _sizes(world):
    return world["counts"].sum(axis=(2, 3))


def _squash(values):
    return values / (1 + values)
