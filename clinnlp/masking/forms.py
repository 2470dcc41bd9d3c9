"""The form on which masks are reviewed, and what templates/masking/review.html needs.

    form = ReviewForm(request.POST or None, decisions=Decisions.from_json(stored_decisions))
    if form.is_valid():
        ...  # store form.decisions.as_json(); if form.approves, store reviewed(document, form.decisions) instead
        return redirect(request.get_full_path())  # the paging buttons apply the changes too
    context = review_context(request, form, {"Consultation 1": document})

The page includes "masking/review.html" and links css/masking.css. A subclass of the form can add hidden fields.
"""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest

from clinnlp.errors import Refusal
from clinnlp.masking.masks import LABELS, TOKEN
from clinnlp.masking.review import Decisions, Document
from clinnlp.masking.review_display import highlighted, table, unmatched
from clinnlp.reading.text import quote

STRINGS_PER_PAGE = 100
TEXTS_PER_PAGE = 20
MAX_TERMS = 2000
MAX_TERM_LENGTH = 200


def missed_terms(lines: list[str]) -> dict[str, str]:
    """Each line's words, with their kind: a name, unless the line starts with another, like "place: Zwolle"."""
    terms = {}
    for line in filter(str.strip, lines):
        kind, _, rest = line.partition(":")
        kind, term = (kind.strip().lower(), rest) if kind.strip().lower() in LABELS and rest else ("name", line)
        if not TOKEN.search(term) or len(term) > MAX_TERM_LENGTH:
            raise Refusal(f"{quote(line)} must have a letter or digit, and at most {MAX_TERM_LENGTH} characters.")
        terms[" ".join(term.split())] = kind
    if len(terms) > MAX_TERMS:
        raise Refusal(f"Add at most {MAX_TERMS:,} missed words.")
    return terms


def missed_lines(terms: Mapping[str, str]) -> list[str]:
    """What `missed_terms` reads back as these terms."""
    return [term if kind == "name" and ":" not in term else f"{kind}: {term}" for term, kind in terms.items()]


class StringsField(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        return "\0" not in value


class ReviewForm(forms.Form):
    # A page lists only some of the strings, and leaves the ticks of the others as they are.
    listed = StringsField(required=False)
    keep = StringsField(required=False)
    missed = forms.CharField(
        label="Words that were missed",
        required=False,
        widget=forms.Textarea({"rows": 4, "spellcheck": "false", "autocomplete": "off"}),
        help_text="One per line, masked wherever it stands. It counts as a name, unless you write its kind first, "
        f"like “place: Zwolle”. Kinds: {', '.join(LABELS)}.",
    )

    def __init__(self, data: Any, *, decisions: Decisions, **initial: Any) -> None:
        """`decisions` are the stored ones. Once the form is valid, `self.decisions` has the changes too."""
        super().__init__(data, initial={"missed": "\n".join(missed_lines(decisions.added)), **initial})
        self.decisions = decisions

    @property
    def approves(self) -> bool:
        return "approve" in self.data

    def clean_missed(self) -> dict[str, str]:
        try:
            return missed_terms(self.cleaned_data["missed"].splitlines())
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def clean(self) -> None:
        data = self.cleaned_data
        kept = self.decisions.kept.difference(data.get("listed", ())).union(data.get("keep", ()))
        self.decisions = Decisions(kept, data.get("missed", self.decisions.added))


def review_context(request: HttpRequest, form: ReviewForm, documents: Mapping[str, Document]) -> dict[str, Any]:
    """For documents by their names, few enough to hold in memory."""
    entries = table(documents.values(), form.decisions)
    texts = Paginator(list(documents), TEXTS_PER_PAGE).get_page(request.GET.get("texts"))
    return {
        "form": form,
        "unmatched": unmatched(form.decisions, entries),
        "strings": Paginator(entries, STRINGS_PER_PAGE).get_page(request.GET.get("strings")),
        "texts": texts,
        "shown": [(name, highlighted(documents[name], form.decisions)) for name in texts],
    }
