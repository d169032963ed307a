"""Which buffer sizes a run uses. Each new size costs a compilation, so there are few."""


def ladder(needed: int) -> int:
    """The first of 16, 32, 48, 64, 96, 128, 192, 256, 384, ... that holds `needed` slots."""
    rung = 16
    while rung < needed:
        if rung >= 32 and needed <= rung * 3 // 2:
            return rung * 3 // 2
        rung *= 2
    return rung


def shrunk_capacity(capacity: int, wanted: int, *, last_chance: bool) -> int:
    """The capacity to go on with in warm-up, for a chain that would do with `wanted` slots."""
    smaller = ladder(wanted)
    worthwhile = smaller <= capacity * (2 / 3 if last_chance else 1 / 2)
    return smaller if worthwhile else capacity
