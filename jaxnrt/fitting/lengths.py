"""How many sweeps a run discards and keeps, and the rules by which it goes on for longer."""

from dataclasses import dataclass
from typing import NamedTuple

from jaxnrt.metrics.convergence import (
    have_agreed,
    steady_shift,
    straight_lines,
    summarize_run,
    worst_r_hat,
)
from jaxnrt.posterior.trace import ESSENTIAL, Trace, count_sweeps

# A run that stops by itself checks its averages from the first to the last of these times.
FEWEST_CHECKS, MOST_CHECKS = 4, 40
# A warm-up is level once no trend would move a quantity by LEVEL standard deviations in half of a
# usual run of kept draws.
HALF_RUN_CHECKS, LEVEL = 8, 0.25
# A budget gives way to these draws, since fewer would make poor averages.
FEWEST_KEPT = 100


class Length(NamedTuple):
    """With an `interval`, `num_samples` is a ceiling, and the averages are compared that often."""

    num_warmup: int
    num_samples: int
    interval: int = 0

    @classmethod
    def until_settled(cls, num_warmup: int, interval: int) -> "Length":
        return cls(num_warmup, MOST_CHECKS * interval, interval)

    @property
    def num_sweeps(self) -> int:
        return self.num_warmup + self.num_samples

    def is_time_to_check(self, num_done: int) -> bool:
        if not self.interval:
            return False
        checks, rest = divmod(num_done - self.num_warmup, self.interval)
        return rest == 0 and checks >= FEWEST_CHECKS - 1

    def ending_at(self, num_done: int) -> "Length":
        return Length(self.num_warmup, num_done - self.num_warmup)


class Rule:
    """It is asked at the end of warm-up and of sampling. This one leaves every run as it is."""

    def revised(self, length: Length, trace: Trace) -> tuple[Length, str]:
        """The length after all the sweeps of `trace`, and any news for the progress bar."""
        return length, ""

    def resumed(self, length: Length, trace: Trace) -> tuple[Length, str]:
        """A saved length has been revised already, and a second look could change it."""
        return length, ""

    def last_sweep(self, length: Length) -> int:
        """For the progress bar."""
        return length.num_sweeps


FIXED = Rule()


@dataclass(frozen=True)
class UntilLevel(Rule):
    """Warm-up grows by `step` until the number of topics and the log-likelihood are level.

    A slow fall can pause for that long. So kept draws in which it goes on become warm-up too.
    """

    first: Length
    step: int
    most_warmup: int

    def revised(self, length: Length, trace: Trace) -> tuple[Length, str]:
        num_warmup = done = count_sweeps(trace)
        if done == length.num_warmup:
            num_warmup, is_short = done + self.step, not self._is_level(trace, done)
        else:
            counts = trace["active_topics"][:, length.num_warmup :]
            is_short = done == length.num_sweeps and bool(steady_shift(counts))
        if is_short and num_warmup <= self.most_warmup:
            return self.first._replace(num_warmup=num_warmup), ""
        return length, ""

    def _is_level(self, trace: Trace, done: int) -> bool:
        if done < FEWEST_CHECKS * self.step:
            return False
        lines = (straight_lines(trace[name][:, done // 2 :]) for name in ESSENTIAL)
        reach = min(HALF_RUN_CHECKS * self.step / (done - done // 2), 0.5)
        return all(
            abs(changes.mean()) * reach <= LEVEL * scatters.mean() for changes, scatters in lines
        )


@dataclass(frozen=True)
class UntilAgreed(Rule):
    """While the chains disagree, all their sweeps become warm-up, and they draw as many again."""

    most_sweeps: int
    num_tokens: int

    def revised(self, length: Length, trace: Trace) -> tuple[Length, str]:
        done, most = count_sweeps(trace), self.most_sweeps
        if done < length.num_sweeps:
            return (length if length.num_sweeps <= most else self._cut_short(length, done)), ""
        kept = {name: draws[:, length.num_warmup :] for name, draws in trace.items()}
        table = summarize_run(kept, self.num_tokens)
        news = f"R-hat={worst_r_hat(table):.2f}"
        if done >= most or have_agreed(table):
            return length, news
        if 2 * most < 3 * done:  # too few sweeps are left to replace the kept ones
            return length.ending_at(most), news
        return Length(done, done if 3 * done <= most else most - done), news

    def resumed(self, length: Length, trace: Trace) -> tuple[Length, str]:
        """The budget may have changed."""
        return self.revised(length, trace)

    def _cut_short(self, length: Length, done: int) -> Length:
        """For a run that is resumed with a smaller budget."""
        num_warmup, most = length.num_warmup, self.most_sweeps
        if most <= num_warmup and done < num_warmup:
            num_warmup = max(done, most // 2)
        num_kept = max(most - num_warmup, done - num_warmup, FEWEST_KEPT)
        return Length(num_warmup, min(num_kept, length.num_samples))

    def last_sweep(self, length: Length) -> int:
        return max(self.most_sweeps, length.num_sweeps)
