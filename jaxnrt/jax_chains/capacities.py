"""Which buffer sizes a run uses. Each new size costs a compilation, so there are few."""

from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.slice import spare_slots

# Rough costs on a CPU, in units of one token weighing one slot. No clock is read, so that a seed
# fixes the result.
CELL_COST = 40
COMPILATION_COST = 1.5e10
# A low start would otherwise soon outgrow its buffer, and compile again.
ROOM_FOR_TOPICS = 16


def ladder(needed: int) -> int:
    """The first of 16, 32, 48, 64, 96, 128, 192, 256, 384, ... that holds `needed` slots."""
    rung = 16
    while rung < needed:
        if rung >= 32 and needed <= rung * 3 // 2:
            return rung * 3 // 2
        rung *= 2
    return rung


def first_capacity(data: Data, config: Config, num_topics: int) -> int:
    return ladder(max(num_topics, ROOM_FOR_TOPICS) + spare_slots(data, config))


def shrunk_capacity(
    data: Data, capacity: int, wanted: int, sweeps_left: int, *, last_chance: bool
) -> int:
    """The capacity to go on with in warm-up, for a chain that would do with `wanted` slots."""
    smaller = ladder(wanted)
    slot_cost = data.tokens.docs.size + CELL_COST * (data.num_docs + data.num_words)
    pays = (capacity - smaller) * slot_cost * sweeps_left > COMPILATION_COST
    # While topics are still dying, a small step would soon be followed by another.
    is_far = smaller <= capacity * (3 / 4 if last_chance else 1 / 2)
    return smaller if pays and is_far else capacity
