"""Sizes rounded up to a few, so that corpora of about one size share their compiled programs."""

from typing import NamedTuple

# Tokens are drawn in chunks that fill an accelerator, or that stay in a CPU's cache.
WIDE_CHUNK_TOKENS, CPU_CHUNK_TOKENS = 2**22, 2**10
FEWEST_WIDE_CHUNK_TOKENS = 2**18
# Padding is nearly free on an accelerator until a corpus fills it. A CPU always pays for it.
SMALL_STEPS, LARGE_STEPS, CPU_STEPS = 2, 4, 16
LARGE_TOKENS = 2**24


def rounded(size: int, steps: int, least: int = 1) -> int:
    """Up to one of `steps` sizes in each doubling, and a multiple of `least`. 0 steps keep it."""
    if not steps:
        return size
    step = max(2 ** (size - 1).bit_length() // (2 * steps), least)
    return -(-size // step) * step


class Grid(NamedTuple):
    """How a corpus is laid out: `wide` for an accelerator, and with the steps of `rounded`."""

    wide: bool
    chunk_tokens: int
    steps: int = 0

    @classmethod
    def exact(cls, *, wide: bool) -> "Grid":
        return cls(wide, WIDE_CHUNK_TOKENS if wide else CPU_CHUNK_TOKENS)

    @classmethod
    def shared(cls, num_tokens: int, num_chains: int, *, wide: bool) -> "Grid":
        if not wide:
            return cls(wide, CPU_CHUNK_TOKENS, CPU_STEPS)
        # The chains fill the device together, and a chunk's temporaries are their largest.
        chunk_tokens = max(WIDE_CHUNK_TOKENS // num_chains, FEWEST_WIDE_CHUNK_TOKENS)
        return cls(wide, chunk_tokens, LARGE_STEPS if num_tokens > LARGE_TOKENS else SMALL_STEPS)
