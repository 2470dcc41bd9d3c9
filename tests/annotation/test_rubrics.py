import pytest

from annotation.rubrics.definitions import check_rubric, templates
from tests.cast import Rater, client_of, new_study, text_of


def edit(user, study, **changes):
    """Send the editor back as it came, but for the changes: _0_name_en is the first criterion's name."""
    client, path = client_of(user), f"/studies/{study.slug}/rubric/"
    formset = client.get(path).context["formset"]
    data = {
        f.html_name: f.value()
        for form in (formset.management_form, *formset)
        for f in form
        if f.value() not in (None, False)
    }
    data["form-MIN_NUM_FORMS"] = 0
    data.setdefault("form-INITIAL_FORMS", 0)
    data |= {"form-" + name[1:].replace("_", "-", 1): value for name, value in changes.items()}
    reply = client.post(path, data, follow=True)
    study.refresh_from_db()
    return text_of(reply)


@pytest.mark.parametrize("name", ["dialogue", "grading"])
def test_every_level_of_a_template_has_an_anchor_in_both_languages(name):
    criteria = templates()[name]["criteria"]
    check_rubric(criteria)
    texts = [c[part] for c in criteria for part in ("name", "question")]
    texts += [level[part] for c in criteria for level in c["levels"] for part in ("label", "anchor")]
    assert all(text["en"] and text["nl"] for text in texts)


@pytest.mark.parametrize("template", ["dialogue", "grading"])
def test_saving_without_a_change_changes_nothing(researcher, template):
    study = new_study(researcher, template)
    before = study.rubric_id
    assert "saved as version 1" in edit(researcher, study)
    assert study.rubric_id == before


def test_an_unused_rubric_is_edited_in_place(study, researcher):
    edit(
        researcher,
        study,
        _1_DELETE="on",
        _0_ORDER=9,
        _5_name_nl="Empathie",
        _5_levels_nl="0. Nee: koud\n1) Ja: warm",
        _5_ORDER=1,
    )
    assert study.rubric.version == 1
    assert [c.key for c in study.current_criteria] == ["empathie", "fluency", "relevance", "clinical_use", "coherence"]
    assert study.criteria.count() == 5
    assert "warm" in Rater(study).page()


def test_a_change_after_answers_makes_a_version_and_keeps_answers_apart(study, researcher):
    first = Rater(study)
    first.rate_all(lambda key: int(key[1]) + 1)
    assert "saved as version 2" in edit(researcher, study, _2_question_en="Is the grammar right?")
    Rater(study).rate_all(lambda key: int(key[1]) + 1)
    results = client_of(researcher).get(f"/api/v1/studies/{study.slug}/results/").json()["criteria"]
    alphas = {result["name"]: result["alpha"] for result in results}
    assert alphas["Coherence"] == 1
    assert alphas["Fluency"] is alphas["Fluency (as in rubric version 1)"] is None


def test_a_rater_finishes_an_item_under_the_rubric_they_were_shown(study, researcher):
    rater = Rater(study)
    form = rater.open()
    edit(researcher, study, _0_DELETE="on")
    assert rater.submit(form).headers["HX-Redirect"].endswith("/rate/")
    assert (form.assignment.rubric.version, form.assignment.answers.count()) == (1, 5)
    assert len(rater.open().questions) == 4


@pytest.mark.parametrize(
    ("template", "changes", "message"),
    [
        ("dialogue", {"_0_levels_en": "1 is bad"}, "number. Label: what it means"),
        ("dialogue", {"_0_levels_en": "1. A: a\n2. B: b"}, "same numbers in both languages"),
        ("dialogue", {"_0_name_en": "FLUENCY"}, "another criterion has this name"),
        ("dialogue", {"_5_name_en": "Empathy"}, "2 to 11 levels"),
        ("grading", {"_0_levels_en": "1. A: a\n2. B: b", "_0_levels_nl": ""}, "keep their numbers"),
        ("grading", {"_1_follows": "7"}, "depends on an answer"),
    ],
)
def test_a_faulty_rubric_is_refused_with_the_reason(researcher, template, changes, message):
    study = new_study(researcher, template)
    before = study.rubric_id
    assert message in edit(researcher, study, **changes)
    assert study.rubric_id == before
