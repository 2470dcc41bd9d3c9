"""The job that finds the identifiers in new references."""

from django.urls import reverse

from clinnlp.errors import Refusal
from clinnlp.jobs.runner import Run
from generation.models import Collection, Transcript
from generation.references.material import document_of


def run_masking(run: Run) -> None:
    unmasked = Collection.objects.filter(pk=run.job.parameters["collection"], state=Collection.State.MASKING)
    collection = unmasked.first()
    if not collection:
        raise Refusal("These references have been erased, or are masked already.")
    transcripts = list(collection.transcripts.all())
    run.report(total=len(transcripts), activity="Finding names, dates, places and numbers")
    for done, transcript in enumerate(transcripts, 1):
        if turns := transcript.original.pop("turns", None):
            transcript.original["document"] = document_of(turns, collection.language).as_json()
        with run.writing(done=done):
            Transcript.objects.filter(pk=transcript.pk, collection__in=unmasked).update(original=transcript.original)
    with run.writing():
        unmasked.update(state=Collection.State.REVIEW)
        url = reverse("collection", args=[collection.pk])
        run.finish({"message": "The masks await your review.", "url": url, "button": "Review the masks"})
