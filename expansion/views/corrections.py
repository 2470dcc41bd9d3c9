"""The page on which a researcher accepts graders' corrections."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.permissions import as_researcher
from clinnlp.accounts.access import Request, signed_in
from clinnlp.accounts.models import User
from clinnlp.forms import refusal_on
from expansion.models import OwnDictionary
from expansion.studies.corrections import accept, accepted_in, proposals, withdraw

SHOWN = 100


class IntoField(forms.ModelChoiceField):
    def label_from_instance(self, dictionary: Any) -> str:
        return dictionary.name


class AcceptForm(forms.Form):
    dictionary = IntoField(None, label="Into the dictionary", empty_label="A new site dictionary", required=False)

    def __init__(self, data: Any, actor: User) -> None:
        own = OwnDictionary.objects.defer("senses").filter(**{} if actor.is_admin else {"owner": actor})
        super().__init__(data, initial={"dictionary": own.filter(corrections__isnull=False).first()})
        self.fields["dictionary"].queryset = own  # type: ignore[attr-defined]


@signed_in
def corrections(request: Request, slug: str) -> HttpResponse:
    study = as_researcher(request, slug)
    accepted = accepted_in(study).select_related("item", "dictionary").defer("dictionary__senses")
    if (pk := request.POST.get("withdraw", "")).isdecimal():
        withdraw(actor=request.user, correction=get_object_or_404(accepted, pk=int(pk[:18])))
        messages.success(request, "Later training sets leave it out. A sense that it added is still in the dictionary.")
        return redirect("corrections", slug)
    form, found = AcceptForm(request.POST if request.method == "POST" else None, actor=request.user), proposals(study)
    ticked = [proposal for proposal in found if str(proposal.id) in request.POST.getlist("accept")]
    if form.is_valid():
        with refusal_on(form):
            into = accept(actor=request.user, study=study, chosen=ticked, **form.cleaned_data)
            messages.success(
                request, f"Accepted into {into.name}, and into the next training set that is made with it."
            )
            return redirect("corrections", slug)
    context = {
        "study": study,
        "form": form,
        "ticked": ticked,
        "page": Paginator(found, SHOWN).get_page(request.GET.get("page")),
        "accepted": Paginator(accepted.order_by("-pk"), SHOWN).page(1),
    }
    return render(request, "abbreviations/corrections.html", context)
