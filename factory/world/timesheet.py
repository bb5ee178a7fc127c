"""Where an agent's seconds and tokens went."""

from dataclasses import dataclass, field

CATEGORIES = ("work", "queueing", "idle", "reorienting", "consolidating", "compacting")


@dataclass
class Timesheet:
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(CATEGORIES, 0.0))
    # Tokens that the server had to process: the uncached prompt, and the reply.
    tokens: dict[str, int] = field(default_factory=lambda: dict.fromkeys(CATEGORIES, 0))

    def book(self, category: str, seconds: float, tokens: int = 0) -> None:
        self.seconds[category] += seconds
        self.tokens[category] += tokens
