import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from huggingface_hub import hf_hub_download

from clinnlp.errors import Refusal
from generation.backends import server as module
from generation.backends.requests import Completion, Request
from generation.backends.server import Address, Server
from tests.cast import TEST_MODEL, need_model
from tests.generation.fakes import CONSULTATION, chat_server, completion, written
from tests.live import clinnlp, wait_for

pytestmark = pytest.mark.standalone
ASKED = Request(("Hi", "Hello", "Go on"), seed=3, max_tokens=5, temperature=0.5)
# `transformers serve`. In 5.3 its command line doesn't start, and its chat route lacks an import.
SERVE = "import fastapi; from transformers.cli import serve; serve.Request = fastapi.Request; serve.Serve"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(module, "FIRST_PAUSE_SECONDS", 0)


def ask(*answers, **address):
    """What comes of a server that gives these answers in turn, and the requests that it got."""
    answers = iter(answers)
    with chat_server(lambda *_: answer() if callable(answer := next(answers)) else answer) as server:
        try:
            return Server(Address(server.url, "m", 4096, inside=True, **address)).complete(ASKED), server.asked
        except Refusal as refusal:
            return str(refusal), server.asked


def test_what_is_sent():
    reply, [sent] = ask("<think>Hm.</think>Fine.", key="secret")
    assert reply == Completion("Fine.")
    assert (sent["path"], sent["authorization"]) == ("/v1/chat/completions", "Bearer secret")
    assert [message["role"] for message in sent["messages"]] == ["user", "assistant", "user"]
    assert (sent["seed"], sent["max_tokens"], sent["temperature"]) == (3, 5, 0.5)


@pytest.mark.parametrize(
    "failure",
    [
        (429, {"Retry-After": "0"}, b""),
        (503, {}, b"busy"),
        (200, {}, b"<html>"),
        (200, {}, b'{"choices": []}'),
        (200, {"Content-Length": 999}, b'{"choi'),
        lambda: time.sleep(0.5) or "Late.",
    ],
)
def test_a_passing_failure_is_tried_again(failure):
    assert ask(failure, "Fine.", timeout=0.3)[0] == Completion("Fine.")


def test_a_failure_that_stays_is_given_up_on():
    reply, asked = ask(*[(500, {}, b"")] * 9)
    assert (reply, len(asked)) == ("The server of m answered with status 500, 4 times in a row.", 4)


@pytest.mark.parametrize(("status", "remedy"), [(400, "context length"), (401, "API key"), (307, "Redirects")])
def test_a_refusal_is_explained_without_the_servers_words(status, remedy):
    reply, asked = ask((status, {"Location": "/elsewhere"}, b"could not read 'Go on'"))
    assert remedy in reply
    assert "Go on" not in reply
    assert len(asked) == 1


def test_cut_off_and_empty_replies_are_told_apart():
    assert ask((200, {}, completion("It is", "length")))[0] == Completion("It is", cut_off=True)
    assert ask((200, {}, completion(None)))[0] == Completion("")


def test_the_command_sends_references_only_to_a_server_inside(tmp_path):
    (tmp_path / "a.txt").write_text(CONSULTATION)
    with chat_server() as server:
        command = ["generate", "--model=m", "--server", server.url, "--context=4096", "--max-turns=4", "--count=3"]
        command += ["--references", tmp_path / "a.txt", "--json"]
        assert "--inside" in clinnlp(*command).stderr
        assert not server.asked
        done = clinnlp(*command, "--inside", "--at-once=3")
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == ["1", "2", "3"]
    assert server.url not in done.stdout


def test_a_real_server(tmp_path):
    need_model()
    for file in Path(hf_hub_download(TEST_MODEL, "config.json")).parent.iterdir():
        if file.name != "generation_config.json":
            (tmp_path / file.name).symlink_to(file)
    (tmp_path / "generation_config.json").write_text('{"do_sample": true, "eos_token_id": 2}')
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "host": "127.0.0.1",
        "port": port,
        "force_model": str(tmp_path),
        "dtype": "float32",
        "log_level": "error",
    }
    process = subprocess.Popen([sys.executable, "-c", f"{SERVE}(**{options})"])

    def ready():
        assert process.poll() is None
        try:
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=5, proxies={"all": ""}).ok
        except requests.ConnectionError:
            return False

    try:
        wait_for(ready, 120)
        server = Server(Address(f"http://127.0.0.1:{port}/v1", TEST_MODEL, 8192, inside=True))
        assert server.complete(Request(("Tell a long story.",), 1, 4, 0.8)).cut_off
        [dialogue] = written(server, "natural", max_turns=2, variations=1)
    finally:
        process.kill()
        process.wait()
    assert [turn["speaker"] for turn in dialogue["turns"]][:1] == ["Doctor"], dialogue["skipped"]
    assert dialogue["provenance"]["model_words"] > 0.5
