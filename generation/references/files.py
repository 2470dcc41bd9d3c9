"""References from files, for commands. They are masked like any other, but nobody reviews them."""

from collections.abc import Sequence
from pathlib import Path

from clinnlp.errors import Refusal
from clinnlp.masking.review import Decisions
from clinnlp.reading.conversations import Conversation, read_conversations
from clinnlp.reading.roles import guess_roles
from clinnlp.reading.text import File, quote
from generation.references.material import Reference, default_use, document_of, masked_lines
from generation.scenarios.scenario import ROLES

MAX_REFERENCES = 1000
MAX_WORDS = 2_000_000


def spoken(conversations: Sequence[Conversation]) -> list[Conversation]:
    """Those with any turns, if they are within the limits."""
    found = [conversation for conversation in conversations if conversation.turns]
    words = sum(len(turn["text"].split()) for conversation in found for turn in conversation.turns)
    if not 0 < len(found) <= MAX_REFERENCES or words > MAX_WORDS:
        raise Refusal(f"References are 1 to {MAX_REFERENCES:,} conversations, with at most {MAX_WORDS:,} words in all.")
    return found


def read_references(paths: Sequence[Path], style_paths: Sequence[Path], language: str) -> tuple[list[Reference], str]:
    """The references, and the language of most."""
    style, rest = (
        spoken(read_conversations([*map(File.at, given)])) if given else [] for given in (style_paths, paths)
    )
    uses = ["style"] * len(style) + ["content" if style else default_use(n, len(rest)) for n in range(len(rest))]
    references, languages = [], []
    for number, (conversation, use) in enumerate(zip([*style, *rest], uses, strict=True), 1):
        roles = guess_roles(conversation.turns)
        if set(roles.values()).isdisjoint(ROLES):
            raise Refusal(f"{conversation.file}: nobody in {quote(conversation.id)} is a doctor or a patient.")
        document = document_of(conversation.turns, conversation.language or language)
        lines, identifiers = masked_lines(document, Decisions(), [roles[label] for label in document.speakers])
        references.append(Reference.used_for(use, number, lines, identifiers))
        languages.append(document.language)
    return references, max(languages, key=languages.count, default="")
