"""The progress bar of a run."""

from typing import Self

from tqdm.auto import tqdm

from jaxnrt.runner.chains import Stretch
from jaxnrt.runner.memory import in_gigabytes


class Progress:
    """It counts the sweeps of warm-up and sampling, and names the work that comes before them."""

    def __init__(self, num_sweeps: int, *, shown: bool) -> None:
        self.num_sweeps = num_sweeps
        self._has_swept = False
        self._bar = tqdm(total=num_sweeps, desc="compiling", unit="sweep", disable=not shown)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.close()

    def skip_to(self, num_left: int) -> None:
        """Count the sweeps that an earlier run did."""
        self._bar.update(self.num_sweeps - num_left - self._bar.n)

    def searching(self, num_topics: int) -> None:
        self._show("searching", f"topics={num_topics}")

    def compiling(self, num_bytes: int) -> None:
        self._show("compiling", f"memory: about {in_gigabytes(num_bytes)}")

    def validating(self) -> None:
        self._show("weighing the links", "")

    def started(self, num_sweeps: int) -> None:
        self._show("finding a start", "")
        self._bar.update(num_sweeps)

    def swept(self, stage: str, stretch: Stretch) -> None:
        if not (self._bar.disable or self._has_swept):
            self._bar.unpause()  # the work before would inflate the time left
        self._has_swept = True
        topics, log_likelihood = (trace[:, -1] for trace in stretch)
        shown = "-".join(map(str, sorted({topics.min(), topics.max()})))
        self._show(stage, f"topics={shown}, log-likelihood={log_likelihood.mean():.3f}")
        self._bar.update(stretch.num_sweeps)

    def _show(self, stage: str, figures: str) -> None:
        self._bar.set_description(stage, refresh=False)
        self._bar.set_postfix_str(figures, refresh=self._bar.n == 0)
