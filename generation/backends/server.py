"""A model behind the OpenAI chat protocol, as vLLM, Ollama, llama.cpp and `transformers serve` speak it."""

import json
import re
import threading
import time
from collections.abc import Hashable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

import httpx

from clinnlp.errors import Refusal
from generation.backends.requests import TOP_P, Completion, Request, as_chat

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 60
MAX_REPLY_BYTES = 2**20
# A server doesn't share its tokenizer. Dutch and English take more bytes a token than this, so prompts still fit.
BYTES_PER_TOKEN = 2.5
TOKENS_PER_MESSAGE = 8
THOUGHTS = re.compile(r"\s*<think>.*?(?:</think>|$)", re.DOTALL)
# A server's own explanation may quote the prompt, so it is never shown or logged.
REMEDIES = {
    400: "Check the model's name and its context length.",
    401: "Check the API key.",
    403: "Check the API key.",
    404: "Check the model's name, and the address, which usually ends in /v1.",
}


@dataclass(frozen=True)
class Address:
    url: str
    model: str
    context: int
    # Whether it is inside the institution, so that patients' words may go there.
    inside: bool = False
    key: str = field(default="", repr=False)
    at_once: int = 1
    timeout: float = 300


class Passing(Exception):
    """A failure that may be over at the next attempt."""

    def __init__(self, cause: str, pause: float = 0) -> None:
        self.cause, self.pause = cause, pause


class Server:
    continues = False

    def __init__(self, address: Address) -> None:
        self.address, self.name, self.context, self.width = address, address.model, address.context, address.at_once
        # The address stays out: provenance is published.
        self.provenance: dict[str, Any] = {"model": address.model, "revision": None, "backend": "server"}
        self._threads = ThreadPoolExecutor(address.at_once)
        self._asked: dict[Future[Completion], Request] = {}
        self._dropped = threading.Event()
        # Neither a redirect nor a proxy from the environment may take patients' words elsewhere.
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {address.key}"} if address.key else {},
            timeout=httpx.Timeout(address.timeout, connect=min(10, address.timeout)),
            follow_redirects=False,
            trust_env=not address.inside,
            verify=httpx.create_ssl_context(),  # still honours SSL_CERT_FILE, for a hospital's own authority
        )

    def count(self, text: str) -> int:
        return round(len(text.encode()) / BYTES_PER_TOKEN)

    def size(self, request: Request) -> int:
        return sum(self.count(message) + TOKENS_PER_MESSAGE for message in request.messages)

    def submit(self, request: Request) -> None:
        self._asked[self._threads.submit(self.complete, request, dropped=self._dropped)] = request

    def collect(self) -> list[tuple[Request, Completion]]:
        done, _ = wait(self._asked, timeout=0.5, return_when=FIRST_COMPLETED)
        return [(self._asked.pop(future), future.result()) for future in done]

    def release(self, dialogue: Hashable) -> None:
        """The server keeps its own caches."""

    def reset(self) -> None:
        self._dropped.set()
        for future in self._asked:
            future.cancel()
        self._asked, self._dropped = {}, threading.Event()

    def complete(
        self, request: Request, attempts: int = ATTEMPTS, dropped: threading.Event | None = None
    ) -> Completion:
        for attempt in range(1, attempts + 1):
            try:
                return self._ask(request)
            except Passing as failure:
                cause = failure.cause
                pause = min(MAX_PAUSE_SECONDS, max(failure.pause, FIRST_PAUSE_SECONDS * 2 ** (attempt - 1)))
            if attempt == attempts or (dropped or threading.Event()).wait(pause):
                break
        raise Refusal(f"The server of {self.name} {cause}{f', {attempts} times in a row' * (attempts > 1)}.")

    def _ask(self, request: Request) -> Completion:
        # Servers differ in their support for `n` and `stop`, so neither is sent. Some ignore the seed.
        sampling = {"max_tokens": request.max_tokens, "temperature": request.temperature, "top_p": TOP_P}
        body = {"model": self.name, "messages": as_chat(request.messages), "seed": request.seed, "stream": False}
        try:
            reply = json.loads(self._post(body | sampling))
            choice = reply["choices"][0]
            text = THOUGHTS.sub("", choice["message"].get("content") or "")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Passing("sent something other than a chat completion") from None
        if isinstance(fingerprint := reply.get("system_fingerprint"), str) and fingerprint.isprintable():
            self.provenance["revision"] = fingerprint[:100] or None
        return Completion(text, cut_off=choice.get("finish_reason") in ("length", "content_filter"))

    def _post(self, body: dict[str, Any]) -> bytes:
        deadline, content = time.monotonic() + self.address.timeout, b""
        try:
            with self._client.stream("POST", f"{self.address.url.rstrip('/')}/chat/completions", json=body) as reply:
                self._check(reply)
                for part in reply.iter_bytes():
                    content += part
                    if len(content) > MAX_REPLY_BYTES:
                        raise Passing("sent a reply of more than a megabyte")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")  # httpx's own limit is per read
        except httpx.TimeoutException:
            raise Passing(f"did not answer within {self.address.timeout:g} seconds") from None
        except (httpx.ConnectError, httpx.UnsupportedProtocol, httpx.InvalidURL):
            raise Passing("could not be reached") from None
        except httpx.RequestError:
            raise Passing("broke off its reply") from None
        return content

    def _check(self, reply: httpx.Response) -> None:
        status, after = reply.status_code, reply.headers.get("Retry-After", "")
        if status in (408, 409, 429) or status >= 500:
            raise Passing(f"answered with status {status}", float(after) if after.isdecimal() else 0)
        if status != 200:
            remedy = "Redirects are not followed." if 300 <= status < 400 else REMEDIES.get(status, REMEDIES[400])
            raise Refusal(f"The server of {self.name} refused the request with status {status}. {remedy}")
