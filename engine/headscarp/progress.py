"""Progress reporting. Each report is also a point at which the operation can be cancelled."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    """One stage of an operation, which spans the fractions `start` to `stop` of the whole.

    `listener` receives the completed fraction of the whole operation and the stage's `message`. It cancels the
    operation by raising an exception.
    """

    listener: Callable[[float, str], None] | None = None
    start: float = 0.0
    stop: float = 1.0
    message: str = ""

    def report(self, fraction: float) -> None:
        """Notify the listener that `fraction` (0 to 1) of this stage is complete."""
        if self.listener:
            self.listener(self._to_overall_fraction(fraction), self.message)

    def begin_stage(self, start: float, stop: float, message: str | None = None) -> "Progress":
        """Begin and return the substage between the fractions `start` and `stop` of this stage.

        The substage inherits this stage's message unless `message` is given.
        """
        stage = replace(
            self,
            start=self._to_overall_fraction(start),
            stop=self._to_overall_fraction(stop),
            message=message or self.message,
        )
        stage.report(0)
        return stage

    def begin_step(self, index: int, count: int, message: str | None = None) -> "Progress":
        """Begin and return substage `index` of `count` equal substages, with an optional new `message`."""
        return self.begin_stage(index / count, (index + 1) / count, message)

    def track_items[Item](self, items: Iterable[Item], count: int) -> Iterator[Item]:
        """Yield `items`, of which there are `count`, and report progress after the caller has processed each."""
        for index, item in enumerate(items):
            yield item
            self.report((index + 1) / count)

    def _to_overall_fraction(self, fraction: float) -> float:
        return self.start + fraction * (self.stop - self.start)


SILENT = Progress()
