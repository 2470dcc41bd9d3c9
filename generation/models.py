"""References, scenario versions, model servers, and dialogues that are half written."""

from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models
from django.utils import timezone

from clinnlp.accounts.models import User
from clinnlp.jobs.models import Job, Unit
from generation.scenarios.scenario import LANGUAGES


class CollectionQuerySet(models.QuerySet["Collection"]):
    def visible_to(self, user: User) -> "CollectionQuerySet":
        return self if user.is_admin else self.filter(owner=user)


class Collection(models.Model):
    """Transcripts that were uploaded together. They are patients' words: only the owner and admins see them."""

    class State(models.TextChoices):
        MASKING = "masking", "Being masked"
        REVIEW = "review", "Awaits review"
        READY = "ready", "Ready"

    owner = models.ForeignKey(User, models.PROTECT, related_name="collections")
    name = models.CharField(max_length=100)
    language = models.CharField(max_length=2, choices=LANGUAGES)
    state = models.CharField(max_length=10, choices=State, default=State.MASKING)
    # The reviewer's, until approval.
    decisions = models.JSONField(default=dict)
    masked_by = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = CollectionQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]


class Transcript(models.Model):
    class Use(models.TextChoices):
        STYLE = "style", "Style"
        CONTENT = "content", "Content"
        BOTH = "both", "Style and content"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="transcripts")
    # From its file, so that it can be found again to be erased. Everywhere else it goes by its number.
    name = models.CharField(max_length=200)
    use = models.CharField(max_length=10, choices=Use)
    words = models.PositiveIntegerField()
    # The unmasked text, until approval: the turns with a role each, and then the masks that were found in them.
    original = models.JSONField(default=dict)
    # From approval on.
    lines = models.JSONField(default=list)
    identifiers = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]


class ScenarioQuerySet(models.QuerySet["ScenarioVersion"]):
    def kept(self) -> "ScenarioQuerySet":
        return self.exclude(text="")


class ScenarioVersion(models.Model):
    """Saving under the same name makes the next version. Deleting empties the text, so no number is used twice."""

    name = models.CharField(max_length=100)
    version = models.PositiveIntegerField()
    language = models.CharField(max_length=2, choices=LANGUAGES)
    text = models.TextField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = ScenarioQuerySet.as_manager()

    class Meta:
        ordering = ["name", "-version"]
        constraints = [models.UniqueConstraint(fields=["name", "version"], name="one_scenario_per_version")]

    @property
    def title(self) -> str:
        return f"{self.name}, version {self.version}"


class Endpoint(models.Model):
    """An OpenAI-compatible server. A row never changes, so a key can't be sent to another address."""

    PREFIX = "server:"

    name = models.SlugField(max_length=40, unique=True, help_text="Researchers choose it as server:NAME.")
    url = models.CharField(
        "address",
        max_length=300,
        validators=[URLValidator(["http", "https"], regex=r"(?i)^https?://[^\s/?#@]+(/[^\s?#]*)?\Z")],
        help_text="Up to /v1, like http://127.0.0.1:11434/v1.",
    )
    model = models.CharField(max_length=200, help_text="As the server names it.")
    key = models.CharField("API key", max_length=500, blank=True, help_text="If it needs one. It is not shown again.")
    context = models.PositiveIntegerField(
        "context length",
        validators=[MinValueValidator(256), MaxValueValidator(10**7)],
        help_text="In tokens, as the server is set up. Some cut a longer prompt short without a word.",
    )
    at_once = models.PositiveSmallIntegerField(
        "requests at once",
        default=1,
        validators=[MinValueValidator(1), MaxValueValidator(64)],
        help_text="Raise it for a server that batches, such as vLLM.",
    )
    timeout = models.PositiveSmallIntegerField(
        "seconds to wait for a reply", default=300, validators=[MinValueValidator(1), MaxValueValidator(3600)]
    )
    inside = models.BooleanField(
        "it is inside the institution",
        default=False,
        help_text="Only then is it sent references, and researchers' own cases.",
    )

    class Meta:
        ordering = ["name"]

    @property
    def choice(self) -> str:
        return self.PREFIX + self.name


class SavedDraft(models.Model):
    """A dialogue after its last finished topic. It goes when the unit gets its output."""

    unit = models.OneToOneField(Unit, models.CASCADE, primary_key=True, related_name="draft")
    state = models.JSONField()
    awaits_choice = models.BooleanField(default=False)
