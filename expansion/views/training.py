"""The list of training sets and rankers, and the downloads of each."""

import io
import zipfile

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, render

from clinnlp.accounts.access import Request, researchers
from clinnlp.jobs.models import Job
from expansion.forms.choices import finished
from expansion.training_set import SENSES


@researchers
def overview(request: Request) -> HttpResponse:
    jobs = Job.objects.visible_to(request.user)
    context = {"sets": jobs.filter(kind="wsrs"), "rankers": jobs.filter(kind="training")}
    return render(request, "abbreviations/training.html", context)


@researchers
def sense_counts(request: Request, pk: int) -> FileResponse:
    folder = get_object_or_404(finished(request.user, "wsrs"), pk=pk).folder
    assert folder
    return FileResponse((folder / SENSES).open("rb"), as_attachment=True, filename=f"senses-{pk}.csv")


@researchers
def ranker(request: Request, pk: int) -> FileResponse:
    folder = get_object_or_404(finished(request.user, "training"), pk=pk).folder
    assert folder
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for path in sorted(folder.iterdir()):
            archive.write(path, f"ranker-{pk}/{path.name}")
    stream.seek(0)
    return FileResponse(stream, as_attachment=True, filename=f"ranker-{pk}.zip")
