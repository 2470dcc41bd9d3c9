"""Model servers: adding and removing them, and deciding what may be sent to one."""

from django.db import transaction

from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal
from clinnlp.jobs.actions import stop
from clinnlp.jobs.models import Job
from clinnlp.reading.text import quote
from generation.backends.requests import Request
from generation.backends.server import Address, Server
from generation.models import Endpoint

GREETING = Request(("Say hello.",), seed=1, max_tokens=8, temperature=0.8)
TEST_SECONDS = 30


@transaction.atomic
def add_endpoint(*, actor: User, endpoint: Endpoint) -> None:
    endpoint.save()
    record(actor, "endpoint.add", endpoint.name, inside=endpoint.inside)


@transaction.atomic
def remove_endpoint(*, actor: User, endpoint: Endpoint) -> None:
    """Also stops the jobs that use it, since this is how a server that was wrongly marked as inside is put right."""
    for job in Job.objects.filter(state__in=Job.ACTIVE, units__input__model=endpoint.choice).distinct():
        stop(job, Job.State.FAILED, f"An admin has removed {endpoint.choice}.", state__in=Job.ACTIVE)
    record(actor, "endpoint.remove", endpoint.name)
    endpoint.delete()


def try_endpoint(endpoint: Endpoint) -> None:
    """Raises the refusal that a job would meet."""
    Server(_address(endpoint, min(endpoint.timeout, TEST_SECONDS))).complete(GREETING, attempts=1)


def address_for(model: str, *, patient_text: bool) -> Address | None:
    """None for a local model. Asked when a job is queued and again when it runs, since a name can be given anew."""
    if not model.startswith(Endpoint.PREFIX):
        return None
    endpoint = Endpoint.objects.filter(name=model.removeprefix(Endpoint.PREFIX)).first()
    if not endpoint:
        raise Refusal(f"There is no {quote(model)}. An admin adds servers under Dialogues.")
    if patient_text and not endpoint.inside:
        raise Refusal(
            f"{model} is outside the institution, so it gets no references and none of your own cases. "
            "Use the shipped samples and the scenario's cases, or another model."
        )
    return _address(endpoint, endpoint.timeout)


def _address(endpoint: Endpoint, timeout: float) -> Address:
    copied = ("url", "model", "context", "inside", "key", "at_once")
    return Address(**{name: getattr(endpoint, name) for name in copied}, timeout=timeout)
