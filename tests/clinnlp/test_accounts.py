import logging
import re
from datetime import timedelta

from django.test import Client
from django.utils import timezone

from clinnlp.accounts.actions import issue_link
from clinnlp.accounts.models import SignInLink, User
from clinnlp.logs import TextFreeFormatter
from tests.cast import Rater, client_of, text_of

PASSWORD = "kidneys-come-in-pairs"


def signs_in(username, password):
    return Client().post("/signin/", {"username": username, "password": password}).status_code == 302


def test_an_admin_adds_a_person_whose_link_works_once_and_only_by_post(admin):
    page = text_of(client_of(admin).post("/people/", {"name": "Ann", "username": "ann", "role": "researcher"}))
    link = re.search(r"/signin/[\w-]+/", page)[0]
    assert Client().get(link).status_code == Client().get(link).status_code == 200
    assert "New study" in text_of(Client().post(link, follow=True))
    assert Client().post(link).status_code == 404


def test_user_names_differ_by_more_than_case(admin):
    assert "taken" in text_of(client_of(admin).post("/people/", {"name": "A", "username": "ADMIN", "role": "rater"}))


def test_a_link_expires(researcher):
    link = issue_link(actor=None, user=researcher)
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().post(link).status_code == 404


def test_a_link_lets_someone_set_a_password_and_changing_it_takes_the_old_one(researcher):
    client = Client()
    client.post(issue_link(actor=None, user=researcher))
    client.post("/account/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    client.post("/account/", {"new_password1": PASSWORD + "!", "new_password2": PASSWORD + "!"})
    assert signs_in("Researcher", PASSWORD)


def test_guessing_passwords_locks_the_name_out(researcher):
    researcher.set_password(PASSWORD)
    researcher.save()
    assert not any(signs_in("researcher", f"guess {number}") for number in range(10))
    assert not signs_in("RESEARCHER", PASSWORD)


def test_switching_an_account_off_ends_its_session(admin, researcher):
    client = client_of(researcher)
    client_of(admin).post(f"/people/{researcher.pk}/", {"name": "R", "role": "researcher"})
    assert client.get("/").status_code == 302


def test_an_admin_keeps_their_rights_and_a_guest_gains_none(admin, study):
    guest, client = Rater(study).member.user, client_of(admin)
    for user, role in ((admin, "rater"), (guest, "admin")):
        client.post(f"/people/{user.pk}/", {"name": "Changed", "role": role, "is_active": "on"})
    assert not User.objects.filter(name="Changed").exists()


def test_pages_are_not_cached_and_run_no_outside_code(researcher):
    headers = client_of(researcher).get("/").headers
    assert "no-store" in headers["Cache-Control"]
    assert "default-src 'self'" in headers["Content-Security-Policy"]


def test_a_post_from_another_site_is_refused(researcher):
    client = Client(enforce_csrf_checks=True)
    client.force_login(researcher)
    assert client.post("/studies/new/", {"title": "x", "template": "own", "raters_per_item": 1}).status_code == 403
    assert client.post("/api/v1/studies/", {"title": "x"}, content_type="application/json").status_code == 403


def test_the_log_never_holds_a_link():
    record = logging.makeLogRecord({"msg": "Internal Server Error: %s", "args": ("/join/s3cret-token/",)})
    assert TextFreeFormatter().format(record) == "Internal Server Error: /join/…/"
