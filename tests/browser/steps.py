"""What people do on many pages."""

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def wait_for_job(page, state="Done"):
    expect(page.locator("#job-state")).to_have_text(state, timeout=240_000)


def invite(researcher, visit, name, group=None, **options):
    """The new rater's page, once they have consented."""
    follow(researcher, "Raters")
    researcher.get_by_label("Names").fill(name)
    if group:
        researcher.get_by_label("Group").first.select_option(group)
    press(researcher, "Make links")
    rater = visit(researcher.get_by_label(name).input_value(), **options)
    press(rater, "Continue")
    rater.get_by_label("agree to take part").check()
    rater.get_by_label("may be published").check()
    rater.get_by_label("Profession").select_option("specialist")
    rater.get_by_label("Specialty").fill("Nephrology")
    rater.get_by_label("Clinical experience").select_option("over_15")
    rater.get_by_label("Native language").select_option("nl")
    press(rater, "Start rating")
    return rater


def at_item(rater, number):
    expect(rater.locator("#position")).to_contain_text(f"Item {number}")
    expect(rater.locator(".question:focus, .question textarea:focus")).to_be_visible()
