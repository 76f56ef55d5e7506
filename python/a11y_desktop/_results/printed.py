"""What all results have in common."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Printed:
    """A result that prints as it does in the shell."""

    _printed: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._printed
