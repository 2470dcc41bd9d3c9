"""What a recipe asks of a back end, and what it gets."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

TOP_K = 50
TOP_P = 0.9


class Length(NamedTuple):
    """What one spoken line should have."""

    words: int
    sentences: int


@dataclass(frozen=True)
class Request:
    # The user's and the model's messages in turn, from a user's to a user's.
    messages: tuple[str, ...]
    seed: int
    max_tokens: int
    temperature: float
    # The start of the reply, for a back end that `continues`.
    opening: str = ""
    # Such a back end then writes one line of whole sentences, of about this length.
    length: Length | None = None
    # Told the text so far, and says whether that is enough. A back end may ignore it.
    enough: Callable[[str], bool] | None = field(default=None, compare=False)
    # The dialogue and its variation. A lane's next request probably starts like its last.
    dialogue: Hashable = field(default=None, compare=False)
    lane: int = field(default=0, compare=False)
    # Whether other dialogues will ask the same, so that the reply is worth keeping.
    shared: bool = field(default=False, compare=False)


def as_chat(messages: tuple[str, ...]) -> list[dict[str, str]]:
    """There is no system message, because some models refuse one."""
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(messages)]


@dataclass(frozen=True)
class Completion:
    text: str
    # Whether it ended because its tokens ran out.
    cut_off: bool = False
    tokens: int = 0


class Backend(Protocol):
    name: str
    provenance: dict[str, Any]
    # In tokens, for a prompt and its reply together.
    context: int
    # Whether it can go on from an opening.
    continues: bool

    @property
    def width(self) -> int:
        """How many dialogues to work on at once."""

    def count(self, text: str) -> int:
        """The tokens in a text."""

    def size(self, request: Request) -> int:
        """The tokens in a whole prompt."""

    def submit(self, request: Request) -> None: ...

    def collect(self) -> list[tuple[Request, Completion]]:
        """Work for a moment, and return what has finished."""

    def release(self, dialogue: Hashable) -> None:
        """Nothing more will be asked for this dialogue."""

    def reset(self) -> None:
        """Drop all work, and forget every prompt."""
