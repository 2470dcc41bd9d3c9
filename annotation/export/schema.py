"""The tables of an export. Only the columns listed here leave the system."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: list[Column]
    key: list[str] = field(default_factory=list)


def _text(name: str, description: str) -> Column:
    return Column(name, "string", description)


def _whole(name: str, description: str) -> Column:
    return Column(name, "integer", description)


ITEM = _text("item", "The item's id.")
RATER = _text("rater", "A pseudonym that holds within this study only.")
CRITERION = _text("criterion", "The criterion's id.")
SPAN = _text("span", "The stretch of text, as start-end in Python string indices.")
SIMULATED = Column("simulated", "boolean", "True if a program made this up and no person gave it.")
# A column with one of these names refers to that table.
REFERENCES = {"item": "items", "rater": "raters", "criterion": "criteria"}

ANSWER = [
    ITEM,
    RATER,
    CRITERION,
    _whole("score", "The level's value. Empty for free text, and where the rater could not judge."),
    SPAN,
    _text("text", "The answer to a free-text criterion."),
    SIMULATED,
]

TABLES = [
    Table(
        "items",
        "What was rated. Dialogues have their text in turns.",
        [
            ITEM,
            _text("system", "What produced the item. Raters never saw this."),
            _text("case", "Shared by items made from the same input."),
            _text("language", "The language code, if known."),
            _whole("words", "The length in words."),
            _text("context", "Shown above the text."),
            _text("text", "The text that raters saw."),
            _text(
                "withheld",
                "Why the text is left out: not cleared, not reviewed, basis not cleared, or erased. "
                "The id and case are then replaced.",
            ),
            _text("provenance", "As JSON: the model, prompt, settings and seed behind the item."),
            _text("stratum", "If the items are a sample: the job and the stratum that this one was drawn from."),
            _whole("stratum_size", "How many items that stratum has. Weigh by this over the number that were graded."),
            _text("role", "calibration or attention, for an item that checks raters and stays out of the results."),
            _text("damage", "For a degraded copy: shuffled, swapped or dose."),
            _text("copy_of", "For a degraded copy: the id of its original."),
        ],
        ["item"],
    ),
    Table(
        "turns",
        "The turns of dialogues.",
        [
            ITEM,
            _whole("turn", "The position, from 1."),
            _text("speaker", "Who speaks."),
            _text("text", "What is said."),
        ],
        ["item", "turn"],
    ),
    Table(
        "spans",
        "Abbreviations that a model expanded, or that a rater marked as missed. In an exercise they are the answer "
        "key: the accepted wordings between vertical bars, and uncertain for a span that counts neither way.",
        [
            ITEM,
            SPAN,
            _text("marked_by", "The rater's pseudonym. Empty for the model's spans."),
            _text("abbreviation", "The text of the span."),
            _text("expansion", "The model's expansion."),
            Column("confidence", "number", "The model's confidence, from 0 to 1."),
            Column("uncertain", "boolean", "Whether the model reported the expansion as uncertain."),
            SIMULATED,
        ],
    ),
    Table(
        "metrics",
        "Automatic metrics.",
        [ITEM, _text("metric", "The metric's name."), Column("value", "number", "Its value.")],
        ["item", "metric"],
    ),
    Table(
        "criteria",
        "What raters were asked. A criterion that was reworded later has its rubric version in its id.",
        [
            CRITERION,
            _whole("since_version", "The first version of the rubric that has it."),
            _text("kind", "ordinal, nominal or text."),
            _text("scope", "Asked once per item, or once per span."),
            *(
                _text(f"{part}_{code}", f"The {part} ({code}).")
                for part in ("name", "question")
                for code in ("en", "nl")
            ),
        ],
        ["criterion"],
    ),
    Table(
        "levels",
        "The possible scores of each criterion.",
        [
            CRITERION,
            _whole("score", "The level's value."),
            *(
                _text(f"{part}_{code}", f"The {part} ({code}).")
                for part in ("label", "anchor")
                for code in ("en", "nl")
            ),
        ],
        ["criterion", "score"],
    ),
    Table(
        "raters",
        "The raters who agreed to publication.",
        [
            RATER,
            _text("origin", "live (rated in clinnlp), imported or simulated."),
            _text("group", "In an exercise: lay, lay_search, students or physicians."),
            Column("excluded", "boolean", "Whether the researchers left this rater out of their main results."),
        ],
        ["rater"],
    ),
    Table(
        "rater_backgrounds",
        "Raters' backgrounds as totals, because a row per rater would identify them.",
        [
            _text("attribute", "profession, experience or native_language."),
            _text("value", "The answer."),
            _whole("raters", "How many raters gave it."),
        ],
        ["attribute", "value"],
    ),
    Table(
        "assignments",
        "Each occasion on which a rater finished or skipped an item.",
        [
            ITEM,
            RATER,
            _text(
                "kind",
                "live, imported, simulated, calibration, attention, repeat, or surplus (late work on a full item).",
            ),
            _text("state", "submitted or skipped."),
            _whole("position", "The item's place in this rater's order, from 1."),
            _whole("rubric_version", "The version of the rubric that was shown."),
            Column("active_seconds", "number", "Active time until the first submission."),
            _whole("corrections", "How often the rater changed their answers afterwards."),
            _text("skip_reason", "Why the item was skipped."),
            _text("flagged_turns", "The turns that the rater flagged, separated by spaces."),
            _text("comment", "The rater's comment, if comments were cleared for this export."),
            SIMULATED,
        ],
    ),
    Table("answers", "The answers that the statistics are computed from.", ANSWER),
    Table("surplus_answers", "Answers that came too late to count.", ANSWER),
    Table("check_answers", "Answers on items that have a role; on other items, hidden repeats.", ANSWER),
    Table(
        "verdicts",
        "Researchers' own scores. They never enter agreement.",
        [
            ITEM,
            _text("kind", "reference (what raters should give), or consensus (what a disagreement was settled on)."),
            _text(
                "criterion",
                "The criterion's id. If empty, the score is 1 if the span is a missed abbreviation, else 0.",
            ),
            _whole("score", "The level's value."),
            SPAN,
        ],
    ),
]
