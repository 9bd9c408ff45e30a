"""Figures, their goals, and the table of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Goal:
    text: str  # `{unit}` stands for the figure's
    holds: Callable[["Figure"], bool]


@dataclass(frozen=True)
class Figure:
    what: str
    unit: str
    value: float
    goal: Goal | None = None
    beside: Mapping[str, float] = field(default_factory=dict)  # the ratio is to the first of these

    @property
    def missed(self) -> bool:
        return bool(self.goal and not self.goal.holds(self))

    def cells(self) -> list[str]:
        reference = next(iter(self.beside.values()), 0)
        return [
            self.what,
            self._amount(self.value),
            "; ".join(f"{name}: {self._amount(value)}" for name, value in self.beside.items()),
            f"{self.value / reference:.2f} {TIMES}" if reference > 0 else "",
            self.goal.text.format(unit=self.unit).strip() if self.goal else "",
            "**missed**" if self.missed else "met" if self.goal else "",
        ]

    def _amount(self, value: float) -> str:
        digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{digits} {self.unit}".strip()


NONE = Goal("none", lambda figure: figure.value == 0)


def under(limit: float) -> Goal:
    return Goal(f"under {limit:g} {{unit}}", lambda figure: figure.value < limit)


def at_most(limit: float) -> Goal:
    return Goal(f"at most {limit:g} {{unit}}", lambda figure: figure.value <= limit)


def times(factor: float, other: str) -> Goal:
    text = f"at most {factor:g} {TIMES} {other}"
    return Goal(text, lambda figure: figure.value <= factor * figure.beside[other])


def later(margin: float, other: str) -> Goal:
    text = f"at most {margin:g} {{unit}} after {other}"
    return Goal(text, lambda figure: figure.value <= figure.beside[other] + margin)


def table(rows: Mapping[str, Sequence[Figure]]) -> str:
    body = (
        ["" if position else name, *figure.cells()]
        for name, figures in rows.items()
        for position, figure in enumerate(figures)
    )
    return markdown(["row", "figure", "jobtrail", "beside", "ratio", "goal", "result"], body)


def markdown(header: Sequence[str], body: Iterable[Sequence[object]]) -> str:
    head, *rest = (f"| {' | '.join(map(str, cells))} |" for cells in [header, *body])
    return "\n".join([head, "|" + "---|" * len(header), *rest])
