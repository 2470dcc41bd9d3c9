"""The unmasked text of a source that awaits review. All of it is deleted on approval, removal and erasure."""

from django.db import models

from annotation.models.items import Item, Source


class Original(models.Model):
    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="original")
    # A `clinnlp.masking.review.Document`, and the model's spans with their offsets as uploaded.
    document = models.JSONField()
    spans = models.JSONField()


class MaskedString(models.Model):
    """A `clinnlp.masking.review_display.Entry`, stored so that the review page needn't read every item."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="masked_strings")
    text = models.TextField()
    kind = models.CharField(max_length=20)
    count = models.PositiveIntegerField()
    before = models.TextField()
    after = models.TextField()
    added = models.BooleanField()
