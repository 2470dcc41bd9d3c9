"""The form that queues an expansion job."""

from collections import Counter
from itertools import islice

from django import forms

from clinnlp.accounts.models import User
from clinnlp.errors import Refusal
from clinnlp.forms import SyntheticField
from clinnlp.jobs.actions import queue_job
from clinnlp.jobs.forms import JobForm
from clinnlp.jobs.models import Job
from clinnlp.reading.text import File, check_text, quote
from expansion.snippets import read_snippets

# A job's snippets are stored in the one transaction that queues it. `clinnlp expand` takes more.
MAX_SNIPPETS = 20_000
MAX_BYTES = 20 * 2**20


class ExpansionForm(JobForm):
    text = forms.CharField(
        label="Snippets", required=False, strip=False, widget=forms.Textarea({"rows": 7}), help_text="One a line."
    )
    file = forms.FileField(
        label="Or a file",
        required=False,
        help_text="Plain text with a snippet a line, or CSV, XLSX or JSONL with the columns id and text. "
        f"Up to {MAX_SNIPPETS:,} snippets and {MAX_BYTES // 2**20} MB.",
    )
    synthetic = SyntheticField()

    def queue(self, actor: User) -> Job:
        text, upload = self.cleaned_data["text"], self.cleaned_data["file"]
        if bool(text.strip()) == bool(upload):
            raise Refusal("Give either snippets or a file.")
        file = File(upload.name, upload.read(MAX_BYTES + 1)) if upload else File.typed("Snippets", text)
        snippets = [] if len(file.data) > MAX_BYTES else list(islice(read_snippets(file), MAX_SNIPPETS + 1))
        if not 0 < len(snippets) <= MAX_SNIPPETS:
            raise file.refusal(f"a job takes 1 to {MAX_SNIPPETS:,} snippets, in at most {MAX_BYTES // 2**20} MB.")
        for snippet in snippets:
            check_text(snippet["text"], f"{file.name}: snippet {quote(snippet['id'])}")
        key, count = Counter(snippet["id"] for snippet in snippets).most_common(1)[0]
        if count > 1:
            raise file.refusal(f"the id {quote(key)} occurs {count} times.")
        title = f"Expansions of {len(snippets):,} snippet{'s' * (len(snippets) != 1)}"
        parameters = {"synthetic": self.cleaned_data["synthetic"]}
        return queue_job(actor=actor, kind="expansion", title=title, parameters=parameters, units=snippets)
