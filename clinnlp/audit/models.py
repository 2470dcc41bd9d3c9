"""The audit log. A row names things by id or slug, and holds no clinical text."""

from typing import Any

from django.conf import settings
from django.db import models


class Event(models.Model):
    at = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=200)
    details = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["action", "subject", "at"], name="event_lookup")]


def record(actor: Any, action: str, subject: object, **details: Any) -> None:
    """Log an action, inside the transaction that carries it out. `actor` is None for the command line."""
    Event.objects.create(actor=actor, action=action, subject=str(subject), details=details)
