"""Writing many replies at once. One that finishes makes room for the next; a lack of memory shrinks the batch."""

import gc
from collections.abc import Hashable
from typing import Any

import torch

from clinnlp.errors import Refusal
from generation.backends.requests import Completion, Request
from generation.backends.sampling import Reply, Vocabulary

DIALOGUES = 8
REPLIES = 32
# Tokens of a prompt that are read in one pass. A shorter rest goes along with the other replies' next tokens.
READ_AT_ONCE = 512
READ_ALONG = 24


class Batch:
    def __init__(self, cache: Any, vocabulary: Vocabulary, max_cache_bytes: float) -> None:
        self.cache, self.vocabulary, self.max_cache_bytes = cache, vocabulary, max_cache_bytes
        self.dialogues, self.replies, self.read_at_once = DIALOGUES, REPLIES, READ_AT_ONCE
        self.waiting: list[Reply] = []
        self.lanes: dict[Reply, Any] = {}
        self.cached: dict[Hashable, None] = {}

    def add(self, request: Request, prompt: list[int]) -> None:
        self.waiting.append(Reply(request, prompt, self.vocabulary))

    def release(self, dialogue: Hashable) -> None:
        self.cached.pop(dialogue, None)
        self.cache.release(dialogue)

    @torch.inference_mode()
    def step(self) -> list[tuple[Request, Completion]]:
        """One more token for every reply under way."""
        try:
            self._admit()
            order = list(self.cached)
            replies = sorted(self.lanes, key=lambda reply: order.index(reply.request.dialogue))
            scores = self.cache.advance([(self.lanes[reply], self._unread(reply)) for reply in replies])
            rows = self.vocabulary.candidates(scores, [bool(reply.request.length) for reply in replies])
        except (RuntimeError, MemoryError) as error:
            # CUDA has an error class for it. MPS and the CPU have only their wording.
            if not isinstance(error, MemoryError | torch.OutOfMemoryError) and " memory" not in str(error):
                raise
        else:
            finished = [(reply, done) for reply, row in zip(replies, rows, strict=True) if (done := reply.grow(row))]
            for reply, _ in finished:
                del self.lanes[reply]
            return [(reply.request, done) for reply, done in finished]
        self._shrink()  # outside the handler, whose traceback holds on to tensors
        return []

    def _unread(self, reply: Reply) -> list[int]:
        return (reply.prompt + reply.tokens)[len(self.lanes[reply].tokens) :]

    def _admit(self) -> None:
        for reply in list(self.waiting):
            request = reply.request
            if len(self.lanes) >= self.replies or not self._room_for(request.dialogue):
                continue
            self.lanes[reply] = lane = self.cache.open(request.dialogue, request.lane, reply.prompt + reply.tokens)
            self.waiting.remove(reply)
            # Reading it now lets the next reply with this prompt find it in the cache.
            while len(unread := self._unread(reply)) > READ_ALONG:
                self.cache.advance([(lane, unread[:-1][: self.read_at_once])])
            if self.cache.bytes > self.max_cache_bytes and len(self.cached) > 1:
                raise MemoryError

    def _room_for(self, dialogue: Hashable) -> bool:
        """When the batch is full, a dialogue that has nothing to do gives up its cache."""
        if dialogue not in self.cached and len(self.cached) >= self.dialogues:
            busy = {reply.request.dialogue for reply in (*self.lanes, *self.waiting)}
            idle = [other for other in self.cached if other not in busy]
            if not idle:
                return False
            self.release(idle[0])
        self.cached[dialogue] = None
        return True

    def _shrink(self) -> None:
        """Drop the caches and go on with half as much. Replies keep the tokens that they have."""
        if len(self.cached) > 1:
            self.dialogues = len(self.cached) // 2
        elif len(self.lanes) > 1 or self.read_at_once > 2 * READ_ALONG:
            self.replies, self.read_at_once = max(1, len(self.lanes) // 2), max(READ_ALONG, self.read_at_once // 2)
        else:
            raise Refusal("The device ran out of memory, even for one reply at a time. Choose a smaller model.")
        self.waiting = [*self.lanes, *self.waiting]
        self.lanes = {}
        for dialogue in list(self.cached):
            self.release(dialogue)
        gc.collect()
