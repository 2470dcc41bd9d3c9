"""The page where a pasted note is expanded."""

import re
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from clinnlp.accounts.access import Request, researchers
from clinnlp.forms import refusal_on
from expansion.dictionary.senses import FLAGS
from expansion.forms.expanding import NoteForm


@researchers
def note(request: Request) -> HttpResponse:
    form, result = NoteForm(request.POST or None, initial=request.GET.dict(), actor=request.user), None
    if form.is_valid():
        with refusal_on(form):
            result = form.expand()
    spans = [span | _neighbours(result["text"], span) for span in result["spans"]] if result else []
    context = {
        "form": form,
        "result": result,
        "spans": spans,
        "uncertain": sum(span["uncertain"] for span in spans),
        "flags": {flag: FLAGS[flag] for span in spans for flag in span["flags"]},
    }
    return render(request, "abbreviations/note.html", context)


def _neighbours(text: str, span: dict[str, Any]) -> dict[str, str]:
    """Two words on either side, to tell one occurrence from the next."""
    before, after = text[max(0, span["start"] - 30) : span["start"]], text[span["end"] : span["end"] + 30]
    return {
        "before": "".join(re.split(r"(?<= )", before.rpartition("\n")[2])[-3:]),
        "after": "".join(re.split(r"(?= )", after.partition("\n")[0])[:3]),
    }
