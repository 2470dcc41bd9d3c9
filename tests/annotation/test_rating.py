import pytest

from annotation.models import Answer, Span
from annotation.studies import actions
from tests.cast import SNIPPET, Rater, expire_leases, text_of

NKDA = f"{SNIPPET.index('NKDA')}-{SNIPPET.index('NKDA') + 4}"


def values(form):
    return list(form.assignment.answers.order_by("criterion").values_list("value", flat=True))


@pytest.fixture
def rater(study):
    return Rater(study)


def test_a_rating_is_stored_with_its_comment_flags_and_time(rater):
    form = rater.open()
    rater.submit(form, [1, 2, "x", 4, 5], comment="Stijf\r\nen kort", flag=["1", "99"], seconds="12.5")
    saved = form.assignment
    assert values(form) == [1, 2, None, 4, 5]
    assert (saved.comment, saved.flagged_turns, saved.active_seconds) == ("Stijf\nen kort", [1], 12.5)


@pytest.mark.parametrize(
    ("answers", "message"), [([3, 3, 3, 3], "has no answer yet"), ([3, 3, 3, 3, 6], "no such score")]
)
def test_an_incomplete_or_impossible_rating_stores_nothing(rater, answers, message):
    reply = rater.submit(rater.open(), answers)
    assert reply.status_code == 422
    assert message in text_of(reply)
    assert not Answer.objects.exists()


def test_a_retry_stores_one_answer_and_gets_the_same_next_item(rater):
    form = rater.open()
    first, second = rater.submit(form, 4, seconds="3"), rater.submit(form, 4, seconds="5")
    assert first.content == second.content
    assert (Answer.objects.count(), form.assignment.revision, rater.member.assignments.count()) == (5, 1, 2)


def test_a_second_tab_never_overwrites_a_submission(rater):
    form = rater.open()
    rater.submit(form, 4)
    assert "already submitted" in text_of(rater.submit(form, 1))
    assert rater.submit(form, 1, skip="other").status_code == 422
    assert values(form) == [4] * 5


def test_a_late_draft_never_hides_a_submission(rater):
    form = rater.open()
    rater.submit(form, 4)
    assert rater.draft(form, 1).status_code == 204
    assert form.assignment.draft is None
    assert rater.reopen(form).page.count('value="4" checked') == 5


def test_a_draft_comes_back_on_another_device_even_after_the_item_filled_up(study, rater):
    form = rater.open()
    rater.draft(form, [2, 5], comment="Half way")
    expire_leases()
    Rater(study).rate_all()
    Rater(study).rate_all()
    rater.client.logout()
    rater.client.post(rater.link)
    page = rater.open().page
    assert 'value="2" checked' in page
    assert 'value="5" checked' in page
    assert "Half way" in page


def test_a_correction_keeps_the_old_values(rater):
    form = rater.open()
    rater.submit(form, 2, seconds="30")
    stale = rater.reopen(form)
    rater.submit(rater.reopen(form), 5, seconds="99")
    assert values(form) == [5] * 5
    assert [answer["value"] for answer in form.assignment.revisions.get().response["answers"]] == [2] * 5
    assert (form.assignment.active_seconds, form.assignment.item.taken) == (30, 1)
    assert rater.submit(stale, 1).status_code == 422


def test_a_skipped_item_can_be_rated_after_all(rater):
    form = rater.open()
    rater.submit(form, skip="other")
    rater.submit(rater.reopen(form), 4)
    assert (form.assignment.state, form.assignment.skip_reason, form.assignment.item.taken) == ("submitted", "", 1)


def test_a_closed_study_takes_no_answers_and_shows_no_text(study, researcher, rater):
    done = rater.open()
    rater.submit(done, 2)
    correction, pending = rater.reopen(done), rater.open()
    actions.close_study(actor=researcher, study=study)
    assert rater.submit(pending).status_code == rater.submit(correction, 5).status_code == 422
    assert values(done) == [2] * 5
    for path in (rater.home + "rate/", rater.home + "answers/", done.action):
        assert "Vraag" not in text_of(rater.client.get(path, follow=True))


def test_follow_ups_are_asked_only_after_the_grades_that_call_for_them(grading):
    rater = Rater(grading)
    form = rater.open()
    assert "Potential for harm" in text_of(rater.submit(form, [1, None, None, 3, "mitral stenosis"]))
    rater.submit(form, [1, "left over", 3, 3, "mitral stenosis", 2])
    assert list(Answer.objects.order_by("pk").values_list("span__expansion", "criterion__key", "value", "text")) == [
        ("patient", "grade", 1, ""),
        ("multiple sclerosis", "grade", 3, ""),
        ("multiple sclerosis", "right_expansion", None, "mitral stenosis"),
        ("multiple sclerosis", "harm", 2, ""),
    ]


def test_a_missed_abbreviation_can_be_marked_and_unmarked(grading):
    rater, harm = Rater(grading), grading.current_criteria[2]
    form = rater.open()
    rater.submit(form, [1, None, None, 1], mark=NKDA, **{f"s{NKDA}-c{harm.pk}": 1})
    mark = Span.objects.get(marked_in=form.assignment)
    assert (SNIPPET[mark.start : mark.end], mark.answers.get().value) == ("NKDA", 1)
    rater.submit(rater.reopen(form), [1, None, None, 1])
    assert not form.assignment.marks.exists()
    assert form.assignment.revisions.get().response["marks"] == [[mark.start, mark.end]]


@pytest.mark.parametrize("mark", ["0-4", "5-5", "20-999", "x"])
def test_an_impossible_mark_is_refused(grading, mark):
    rater = Rater(grading)
    assert "A mark lies outside" in text_of(rater.submit(rater.open(), 1, mark=mark))


def test_the_page_is_in_the_raters_language(rater):
    page = text_of(rater.client.get(rater.home + "rate/", headers={"Accept-Language": "nl"}))
    assert "Samenhang" in page
    assert "Indienen" in page
    assert "Coherence" not in page
    assert "Coherence" in rater.page()
