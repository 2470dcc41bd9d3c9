"""Pages for queueing and following jobs."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from clinnlp.accounts.access import Request, researchers
from clinnlp.forms import refusal_as_message, refusal_on
from clinnlp.jobs import actions
from clinnlp.jobs.kinds import KINDS
from clinnlp.jobs.models import Job


def job_for(request: Request, pk: int) -> Job:
    return get_object_or_404(Job.objects.visible_to(request.user), pk=pk)


@researchers
def jobs(request: Request) -> HttpResponse:
    visible = Job.objects.visible_to(request.user).select_related("owner")
    page = Paginator(visible, 50).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "kinds": [kind for kind in KINDS.values() if kind.form and kind.listed],
        "active": any(job.is_active for job in page),
    }
    return render(request, "jobs/list.html", context)


@researchers
def new_job(request: Request, kind: str) -> HttpResponse:
    data = (request.POST, request.FILES) if request.method == "POST" else ()
    form = KINDS[kind].load("form")(*data, initial=request.GET.dict(), actor=request.user)
    if form.is_valid():
        with refusal_on(form):
            return redirect("job", form.queue().pk)
    return render(request, f"{kind}/new.html", {"form": form})


@researchers
def job(request: Request, pk: int) -> HttpResponse:
    job = job_for(request, pk)
    page = Paginator(job.results, 20).get_page(request.GET.get("page"))
    return render(request, "jobs/detail.html", {"job": job, "page": page})


@researchers
def progress(request: Request, pk: int) -> HttpResponse:
    job = job_for(request, pk)
    return render(request, "jobs/progress.html", {"job": job}) if job.is_active else HttpResponseClientRefresh()


@researchers
@require_POST
def cancel(request: Request, pk: int) -> HttpResponse:
    with refusal_as_message(request):
        actions.cancel_job(actor=request.user, job=job_for(request, pk))
    return redirect("job", pk)


@researchers
@require_POST
def retry(request: Request, pk: int) -> HttpResponse:
    with refusal_as_message(request):
        actions.retry_job(actor=request.user, job=job_for(request, pk))
    return redirect("job", pk)


@researchers
@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    with refusal_as_message(request):
        actions.delete_job(actor=request.user, job=job_for(request, pk))
        messages.success(request, "The job and its results are deleted.")
    return redirect("jobs")
