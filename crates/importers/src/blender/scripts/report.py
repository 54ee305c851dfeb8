"""What the worker tells beside its result."""

from dataclasses import dataclass, field


class Refusal(RuntimeError):
    """Something about the file that its user has to put right. The message says how."""


@dataclass
class Report:
    # The other files that the result is made from.
    inputs: list[str] = field(default_factory=list)
    # The files that are needed and may not be read.
    withheld: list[str] = field(default_factory=list)
    losses: dict[tuple[str, str, str, str], None] = field(default_factory=dict)
    notes: dict[tuple[str, str, str, str], None] = field(default_factory=dict)

    def note(self, code: str, about: str, message: str, remedy: str) -> None:
        self.notes[code, about, message, remedy] = None

    def lose(self, code: str, about: str, message: str, remedy: str) -> None:
        self.losses[code, about, message, remedy] = None
