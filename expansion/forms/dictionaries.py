"""The forms that start a dictionary and add to it."""

from django import forms

from clinnlp.accounts.models import User
from clinnlp.language import ENGLISH, language_code
from clinnlp.reading.text import File
from expansion import actions
from expansion.dictionary.files import MAX_ABBREVIATION, MAX_WORDING, checked_sense, listed, read_dictionary
from expansion.dictionary.senses import FLAGS, Dictionary, Sense
from expansion.models import OwnDictionary

MAX_BYTES = 20 * 2**20


class DictionaryForm(forms.Form):
    name = forms.CharField(max_length=60)
    language = forms.CharField(
        max_length=20, required=False, help_text="Such as nl. If empty: the file's language column, or English."
    )
    file = forms.FileField(
        required=False,
        help_text="Optional: CSV, XLSX or JSONL with the columns abbreviation and expansion, and if you like prior, "
        "equivalents, flags and explanation.",
    )
    alone = forms.BooleanField(
        label="Use instead of the built-in dictionary",
        required=False,
        help_text="Otherwise English senses are added to it. Other languages always stand alone.",
    )

    def save(self, actor: User) -> OwnDictionary:
        name, language, upload = (self.cleaned_data[key] for key in ("name", "language", "file"))
        if upload:
            file = File.uploaded(upload, MAX_BYTES)
            senses = read_dictionary(file, language)
        else:
            senses = Dictionary(name, language_code(language or ENGLISH), [])
        return actions.create_dictionary(actor=actor, name=name, senses=senses, alone=self.cleaned_data["alone"])


class SenseForm(forms.Form):
    abbreviation = forms.CharField(max_length=MAX_ABBREVIATION, help_text="In its usual letter case.")
    expansion = forms.CharField(
        max_length=MAX_WORDING, required=False, help_text="Leave empty to say that it is also an ordinary word."
    )
    prior = forms.FloatField(
        min_value=0, initial=Sense.prior, help_text="How common it is. An abbreviation's built-in senses add up to 100."
    )
    equivalents = forms.CharField(max_length=2000, required=False, help_text="Other wordings, with | between them.")
    explanation = forms.CharField(max_length=MAX_WORDING, required=False, help_text="One line for patients.")
    flags = forms.MultipleChoiceField(
        choices=[(flag, flag.capitalize()) for flag in FLAGS], required=False, widget=forms.CheckboxSelectMultiple
    )

    def sense(self) -> Sense:
        fields = dict(self.cleaned_data)
        return checked_sense(equivalents=listed(fields.pop("equivalents")), **fields)
