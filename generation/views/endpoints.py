"""The admins' page of model servers."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clinnlp.accounts.access import Request, admins
from clinnlp.forms import refusal_as_message
from generation import endpoints as actions
from generation.models import Endpoint


class EndpointForm(forms.ModelForm):
    class Meta:
        model = Endpoint
        fields = ["name", "url", "model", "key", "context", "at_once", "timeout", "inside"]
        widgets = {"key": forms.PasswordInput({"autocomplete": "new-password"})}

    def clean_key(self) -> str:
        key = self.cleaned_data["key"]
        if not (key.isascii() and key.isprintable()):
            raise forms.ValidationError("A key has only plain letters, digits and punctuation.")
        return key


@admins
def endpoints(request: Request) -> HttpResponse:
    form = EndpointForm(request.POST or None)
    if form.is_valid():
        actions.add_endpoint(actor=request.user, endpoint=form.instance)
        messages.success(request, f"Added. Researchers can now choose {form.instance.choice}.")
        return redirect("endpoints")
    return render(request, "generation/endpoints.html", {"form": form, "endpoints": Endpoint.objects.all()})


@admins
@require_POST
def change(request: Request, pk: int) -> HttpResponse:
    endpoint = get_object_or_404(Endpoint, pk=pk)
    with refusal_as_message(request):
        if "remove" in request.POST:
            actions.remove_endpoint(actor=request.user, endpoint=endpoint)
            messages.success(request, "The server is removed.")
        elif "test" in request.POST:
            actions.try_endpoint(endpoint)
            messages.success(request, f"{endpoint.choice} answers.")
    return redirect("endpoints")
