"""The page that shows dialogues beside the real consultations that they were written from, to clear them for export."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.importing.clearing import clear_basis
from annotation.permissions import as_researcher
from clinnlp.accounts.access import Request, signed_in
from clinnlp.audit.models import record
from generation.models import Collection, Transcript
from generation.references.erasure import basis_of


@signed_in
def clearing(request: Request, slug: str, pk: int) -> HttpResponse:
    study = as_researcher(request, slug)
    source = get_object_or_404(study.sources.exclude(basis=""), pk=pk, published=True, erased=False)
    wanted = basis_of(source.basis)
    readable = Transcript.objects.filter(collection__in=Collection.objects.visible_to(request.user)).in_bulk(wanted)
    if len(readable) < len(wanted):
        messages.error(request, "Only whoever uploaded those references, or an admin, can read them and clear this.")
        return redirect("items", slug)
    if request.method == "POST":
        clear_basis(actor=request.user, source=source)
        messages.success(request, "Cleared. An admin can now export these dialogues.")
        return redirect("items", slug)
    for transcript in readable.values():
        record(request.user, "references.view", transcript.collection_id, reference=transcript.pk)
    context = {
        "study": study,
        "source": source,
        "references": [(readable[number], {"turns": readable[number].lines}) for number in wanted],
        "page": Paginator(source.items.order_by("pk").values("key", "turns", "language"), 20).get_page(
            request.GET.get("page")
        ),
    }
    return render(request, "references/clearing.html", context)
