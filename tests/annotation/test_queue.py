from collections import Counter

from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Answer
from annotation.studies import actions, membership
from tests.cast import Form, Rater, add_items, dialogue, dialogue_study, expire_leases, text_of


def ratings_per_item(study):
    return Counter(study.assignments.counted().values_list("item__key", flat=True))


def test_each_item_gets_its_raters_and_no_more(study):
    assert [len(Rater(study).rate_all()) for _ in range(3)] == [3, 3, 0]
    assert ratings_per_item(study) == {"d0": 2, "d1": 2, "d2": 2}


def test_order_is_random_per_rater_and_stored(researcher):
    study = dialogue_study(researcher, size=12)
    raters = [Rater(study), Rater(study)]
    orders = [rater.rate_all() for rater in raters]
    assert orders[0] != orders[1]
    for rater, order in zip(raters, orders, strict=True):
        assert list(rater.member.assignments.order_by("position").values_list("position", "item__key")) == list(
            enumerate(order, 1)
        )


def test_reloading_shows_the_same_item(study):
    rater = Rater(study)
    assert rater.open().action == rater.open().action


def test_a_study_larger_than_the_window_is_finished_with_items_added_on_the_way(researcher):
    study = dialogue_study(researcher, size=70, raters_per_item=1)
    rater = Rater(study)
    for _ in range(15):
        rater.submit(rater.open())
    add_items(study, [dialogue(number) for number in range(70, 90)])
    rater.rate_all()
    assert ratings_per_item(study) == {f"d{number}": 1 for number in range(90)}


def test_raters_overlap_in_a_study_that_is_only_partly_done(researcher):
    study = dialogue_study(researcher, size=2000)
    for rater in (Rater(study), Rater(study)):
        for _ in range(40):
            rater.submit(rater.open())
    assert list(ratings_per_item(study).values()).count(2) >= 8  # under one, if items were drawn from all


def test_a_dropouts_item_goes_to_someone_else(study):
    Rater(study).open()
    Rater(study).rate_all()
    last = Rater(study)
    assert len(last.rate_all()) == 2
    expire_leases()
    assert len(last.rate_all()) == 1
    assert set(ratings_per_item(study).values()) == {2}


def test_the_page_tells_reserved_from_finished(researcher):
    study = dialogue_study(researcher, size=1, raters_per_item=1)
    holder, other = Rater(study), Rater(study)
    form = holder.open()
    assert "The remaining items are reserved" in other.page()
    holder.submit(form)
    assert "You have finished" in other.page()


def test_late_work_counts_if_there_is_still_room(researcher):
    study = dialogue_study(researcher, size=1, raters_per_item=2)
    late = Rater(study)
    form = late.open()
    expire_leases()
    Rater(study).rate_all()
    late.submit(form)
    assert form.assignment.kind == "live"
    assert Rater(study).open() is None


def test_late_work_on_a_full_item_is_kept_as_surplus(researcher):
    study = dialogue_study(researcher, size=1, raters_per_item=1)
    late = Rater(study)
    form = late.open()
    expire_leases()
    Rater(study).rate_all()
    assert late.submit(form).status_code == 200
    assert (form.assignment.kind, form.assignment.answers.count()) == ("surplus", 5)
    assert ratings_per_item(study) == {"d0": 1}
    actions.update_study(actor=researcher, study=study, raters_per_item=2)
    assert ratings_per_item(study) == {"d0": 2}
    assert Rater(study).open() is None


def test_surplus_work_takes_the_place_of_a_rater_who_drops_out(researcher):
    study = dialogue_study(researcher, size=1, raters_per_item=1)
    late, dropout = Rater(study), Rater(study)
    form = late.open()
    expire_leases()
    dropout.open()
    late.submit(form)
    expire_leases()
    assert Rater(study).open() is None
    assert form.assignment.kind == "live"


def test_a_draft_renews_the_lease(researcher):
    study = dialogue_study(researcher, size=1, raters_per_item=1)
    slow = Rater(study)
    form = slow.open()
    expire_leases()
    slow.draft(form, [4])
    assert Rater(study).open() is None


def test_a_skipped_item_goes_to_another_rater_and_not_back(researcher):
    study = dialogue_study(researcher, size=1, raters_per_item=1)
    skipper = Rater(study)
    form = skipper.open()
    skipper.submit(form, [4], skip="expertise", comment="Not my field")
    assert skipper.open() is None
    assert (form.assignment.skip_reason, form.assignment.comment, Answer.objects.count()) == (
        "expertise",
        "Not my field",
        0,
    )
    assert Rater(study).rate_all() == ["d0"]


def test_revoking_a_rater_frees_their_item(researcher):
    study = dialogue_study(researcher, size=1, raters_per_item=1)
    leaver = Rater(study)
    form = leaver.open()
    membership.revoke(actor=researcher, member=leaver.member)
    assert leaver.submit(form).status_code == 404
    assert Rater(study).rate_all() == ["d0"]


def test_more_raters_per_item_reopens_full_items(study, researcher):
    raters = [Rater(study) for _ in range(3)]
    for rater in raters:
        rater.rate_all()
    actions.update_study(actor=researcher, study=study, raters_per_item=3)
    assert len(raters[2].rate_all()) == 3


def test_submit_and_next_is_one_request_with_a_constant_number_of_queries(researcher):
    counts = set()
    for size in (8, 600):
        rater = Rater(dialogue_study(researcher, size=size))
        form = rater.open()
        for _ in range(6):
            with CaptureQueriesContext(connection) as queries:
                reply = rater.submit(form)
            following = Form(text_of(reply))
            assert following.assignment.item != form.assignment.item
            counts.add(sum("SAVEPOINT" not in query["sql"] for query in queries))
            form = following
    assert counts == {14}
