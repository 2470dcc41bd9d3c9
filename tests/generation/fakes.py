"""Models whose replies a test decides, in the process and behind a server on loopback."""

import json
import random
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from generation.backends.requests import Completion
from generation.recipes.base import Brief, Settings
from generation.recipes.drafts import Draft
from generation.recipes.writing import write_dialogues
from generation.references.material import Material
from generation.scenarios.scenario import builtin

WORDS = "the a my your cough tablet morning walk level feels seems helps hurts rather slowly often knee tea".split()  # noqa: SIM905
IDENTIFIERS = ["Harold", "Pemberton", "Okafor", "07700 900123", "Stockport", "14 March 1961"]
CONSULTATION = """\
Doctor: Good morning, I'm Dr Okafor. Could you tell me your name and date of birth, please?
Patient: My name is Harold Pemberton, born on 14 March 1961.
Doctor: And where do you live now, and what is the best number to reach you on?
Patient: I live in Stockport, and my number is 07700 900123.
Doctor: Right. So tell me what has been troubling you over these past few weeks.
Patient: Well, ever since I fell off the ladder behind the greenhouse my left shoulder clicks whenever I reach upwards.
Doctor: OK.
Patient: My neighbour swears by cabbage leaves, but honestly they did nothing for it at all.
Doctor: Are you still taking the naproxen 500 mg that we gave you before the winter?
Patient: Only when the pigeons need feeding, because lifting that sack is the worst part.
"""


def sentence(chance, words):
    return " ".join(chance.choices(WORDS, k=words)).capitalize() + "."


def obedient(messages, seed):
    """Nonsense, in the shape that the English scenario's prompts ask for."""
    chance, asked = random.Random(seed), messages[-1]
    if line := re.search(r"about (\d+) words, in (\d+)", asked):
        words, count = map(int, line.groups())
        return " ".join(sentence(chance, words // count + (n < words % count)) for n in range(count))
    if "Summarise" in asked:
        return "\n".join(f"- noted {sentence(chance, 4)}" for _ in range(3))
    turns = int(re.search(r"(\d+) (?:short )?turns", asked)[1])
    return "\n".join(f"{('Doctor', 'Patient')[n % 2]}: {sentence(chance, 9)}" for n in range(turns))


def parrot(messages, seed):
    """A few lines of the prompt, now and then in other letter case and without punctuation."""
    chance = random.Random(seed)
    lines = [line for line in "\n".join(messages).splitlines() if line.startswith(("Doctor: ", "Patient: "))]
    start = chance.randrange(len(lines) or 1)
    text = "\n".join(lines[start : start + chance.randint(1, 3)])
    return chance.choice([text, text.upper(), re.sub("[,']", "", text)])


class Scripted:
    """Like a server, it can't continue a reply. Its tokens are words."""

    name, continues, width = "scripted", False, 8

    def __init__(self, reply=obedient, context=8192):
        self.reply, self.context, self.provenance = reply, context, {"model": self.name}
        self.asked, self.waiting = [], []

    def count(self, text):
        return len(text.split())

    def size(self, request):
        return sum(map(self.count, request.messages))

    def submit(self, request):
        self.asked.append(request)
        self.waiting.append(request)

    def collect(self):
        waiting, self.waiting = self.waiting, []
        replies = [self.reply(request.messages, request.seed) for request in waiting]
        return [(q, r if isinstance(r, Completion) else Completion(r)) for q, r in zip(waiting, replies, strict=True)]

    def release(self, dialogue):
        pass

    def reset(self):
        self.waiting = []


def written(backend, recipe, count=1, material=None, **settings):
    work = [(Brief(str(n + 1), recipe, n, n), Draft()) for n in range(count)]
    steps = write_dialogues(backend, material or Material(builtin("en")), Settings(**settings), work)
    return sorted((step.output for step in steps if step.output), key=lambda output: int(output["id"]))


def completion(text, finish_reason="stop"):
    return json.dumps({"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}).encode()


@contextmanager
def chat_server(reply=obedient):
    """`reply` gives a text, or (status, headers, body). The server has `url`, and `asked` with each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append(body | {"path": self.path, "authorization": self.headers["Authorization"]})
            answer = server.reply([message["content"] for message in body["messages"]], body["seed"])
            status, headers, content = (200, {}, completion(answer)) if isinstance(answer, str) else answer
            self.send_response(status)
            for name, value in ({"Content-Length": len(content)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.asked, server.reply = f"http://127.0.0.1:{server.server_port}/v1", [], reply
        server.handle_error = lambda *_: None  # a client that has given up
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def runs_in(text, size=8):
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[start : start + size]) for start in range(len(words) - size + 1)}


def assert_no_leak(text):
    assert not runs_in(text) & runs_in(re.sub(r"(?m)^\w+: ", "", CONSULTATION))
    assert [identifier for identifier in IDENTIFIERS if identifier.lower() in text.lower()] == []
