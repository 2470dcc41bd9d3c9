"""Routes for following jobs. Each producer adds the route of its own form."""

from django.urls import path

from clinnlp.jobs import views

urlpatterns = [
    path("", views.jobs, name="jobs"),
    path("<int:pk>/", views.job, name="job"),
    path("<int:pk>/progress/", views.progress, name="job-progress"),
    path("<int:pk>/cancel/", views.cancel, name="job-cancel"),
    path("<int:pk>/retry/", views.retry, name="job-retry"),
    path("<int:pk>/delete/", views.delete, name="job-delete"),
]
