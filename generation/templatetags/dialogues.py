"""Template helpers for a dialogue job's page."""

from django import template

from clinnlp.jobs.models import Job
from generation.choosing import awaiting
from generation.recipes.judging import described

register = template.Library()
register.filter("faults", described)


@register.simple_tag
def awaiting_choice(job: Job) -> bool:
    return awaiting(job).exists()
