import io
import json
import time
import zipfile

import docx
import openpyxl
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from annotation.files.items import read_transcripts
from clinnlp.errors import Refusal
from clinnlp.reading.conversations import read_conversations, speaker_labels
from clinnlp.reading.roles import guess_roles, known_role, names_in_label
from clinnlp.reading.text import File
from tests.cast import public_data

pytestmark = pytest.mark.standalone

SAID = [("Arts", "Hoe gaat het?"), ("Patiënt", "Ja"), ("Patiënt", "10:30 was het: moe."), ("Arts", 'U zei "moe"?')]


def file(name, content):
    return File(name, content if isinstance(content, bytes) else content.encode())


def pairs(conversation):
    return [(turn["speaker"], turn["text"]) for turn in conversation.turns]


def read(name, content, speakers=None):
    [conversation] = read_conversations([file(name, content)], speakers)
    return pairs(conversation)


def written(layout, said=SAID):
    return "".join(layout.format(n=n, who=who, text=text) + "\n" for n, (who, text) in enumerate(said, 1))


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def word(paragraphs=(), rows=()):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    table = document.add_table(0, len(rows[0])) if rows else None
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    return saved(document)


def bare_word(body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", f'<document xmlns="{namespace}"><body>{body}</body></document>')
    return stream.getvalue()


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def textgrid(said=SAID, *, long=True, only=None, name=None):
    tiers = [only] if only else list(dict.fromkeys(who for who, _ in said))
    fields = [("xmin", 0), ("xmax", 99), ("tiers? <exists>\nsize", len(tiers) + 1)]
    for n, tier in enumerate(tiers, 1):
        fields += [(f"item [{n}]:\nclass", '"IntervalTier"'), ("name", quoted(name or tier)), ("xmin", 0), ("xmax", 99)]
        fields.append(("intervals: size", len(said)))
        for start, (who, text) in enumerate(said):
            fields += [(f"intervals [{start + 1}]:\nxmin", start), ("xmax", start + 1)]
            fields.append(("text", quoted(text if who == tier else "")))
    fields += [("class", '"TextTier"'), ("name", '"events"'), ("xmin", 0), ("xmax", 99), ("points: size", 1)]
    fields += [("number", "1e-3"), ("mark", '"deur"')]
    body = "".join(f"{key} = {value} \n" if long else f"{value}\n" for key, value in fields)
    return f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{body}'


def as_json(said=SAID):
    return [{"speaker": who, "text": text} for who, text in said]


def as_csv(said=SAID):
    return "Spreker;Tekst\n" + "".join(f"{quoted(who)};{quoted(text)}\n" for who, text in said)


CUE = "{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n"
WRITERS = {
    "a.txt": lambda said: written("{who}: {text}", said),
    "long.TextGrid": textgrid,
    "short.TextGrid": lambda said: textgrid(said, long=False),
    "a.vtt": lambda said: "WEBVTT\n\n" + written(CUE + "<v {who}>{text}</v>\n", said),
    "a.srt": lambda said: written(CUE.replace(".", ",") + "{who}: {text}\n", said),
    "dialogues.jsonl": lambda said: json.dumps({"dialogue_id": 1, "utterances": as_json(said)}),
    "utterances.jsonl": lambda said: "\n".join(map(json.dumps, as_json(said))),
    "indented.json": lambda said: json.dumps({"turns": as_json(said)}, indent=2),
    "a.csv": as_csv,
}


@pytest.mark.parametrize(
    "layout",
    [
        "{who} : {text}\n",
        "[00:00:0{n}] {who}: {text}",
        "[00:0{n}]{who}:{text}",
        "00:0{n} - {who}: {text}",
        "[00:00:0{n}.000 --> 00:00:09.000] {who}: {text}",
        "{who} (00:0{n}): {text}",
        "{who} 00:00:0{n}: {text}",
        "{who}: [0:0{n}] {text}",
        "{who}: 0:0{n} {text}",
        "00:0{n}\n{who}: {text}",
        "{n}. {who}: {text}",
        "{n}\t00:0{n}\t{who}\t{text}",
        "{who}\t{text}",
        "{who}\t00:00:0{n}\t{text}",
        "{who}:\t{text}",
        "{who} - {text}",
        "[{who}] {text}",
        "**{who}:** {text}",
        "- **{who}**: {text}",
        "**[00:0{n}] {who}:** {text}",
        "{who}:\n{text}",
        "{who}\n{text}\n",
        "**{who}**\n{text}",
        "{who}   0:0{n}\n{text}",
        "00:00:0{n} {who}\n{text}",
        "{who}\n00:00:0{n}\n{text}",
        "0:0:{n}.0 --> 0:0:{n}.900\n{who}\n{text}",
    ],
)
def test_every_usual_layout_gives_the_same_turns(layout):
    [found] = read_conversations([file("a.txt", "Consult nefrologie\nDatum: 3 mei\n\n" + written(layout))])
    assert (found.id, found.title, pairs(found)) == ("a", "Consult nefrologie\nDatum: 3 mei", SAID)


@pytest.mark.parametrize("layout", ["{who}: {text}", "{who}   0:0{n}\n{text}", "{who}\n{text}", "{who}\t{text}"])
@pytest.mark.parametrize(
    "labels", [("A", "P"), ("Dr.", "Pt"), ("Spreker 1", "SPEAKER_01"), ("Wit, Jan de", "Bos, Els"), ("Jan", "Els")]
)
def test_every_usual_label_is_a_speaker(layout, labels):
    said = [(labels[who != "Arts"], text) for who, text in SAID]
    assert read("a.txt", written(layout, said)) == said


def test_a_third_speaker_who_says_one_thing_is_likely_and_a_heading_is_not():
    text = "Patiënt 7: J. Bos\n" + written("{who}: {text}") + "Let op: nuchter\nPartner: Klopt.\nde arts zei: nee"
    likely = {"Arts": True, "Patiënt": True, "Partner": True}
    assert speaker_labels([file("a.txt", text)]) == likely | {"Patiënt 7": False, "Let op": False, "de arts zei": False}
    assert read("a.txt", text)[-1] == ("Partner", "Klopt. de arts zei: nee")


def test_only_the_chosen_labels_count_and_they_keep_the_files_spelling():
    assert read("a.txt", "ARTS: Ja\nBo: Nee\nArts: Zo", ["arts"]) == [("ARTS", "Ja Bo: Nee"), ("ARTS", "Zo")]


def test_wrapped_lines_lose_their_line_numbers_but_not_a_dose():
    assert read("a.txt", "1 A: Neem\n2 5 mg\n3 P: Goed\n4 hoor") == [("A", "Neem 5 mg"), ("P", "Goed hoor")]
    assert read("a.txt", "A: Neem\n5 mg om\n10:30\nP: Goed") == [("A", "Neem 5 mg om 10:30"), ("P", "Goed")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", WRITERS)
def test_files_as_windows_saves_them(name, encoding):
    assert read(name, WRITERS[name](SAID).replace("\n", "\r\n").encode(encoding)) == SAID


def test_word_paragraphs_line_breaks_and_tables():
    assert read("a.docx", word(written("{who}: {text}").splitlines())) == SAID
    assert read("a.docx", word([written("{who}\n{text}")])) == SAID
    assert read("a.docx", word(["Consult"], [("00:01", who + ":", text) for who, text in SAID])) == SAID
    assert read("a.docx", word([], [("Tekst", "Spreker", "Code"), *[(text, who, "x") for who, text in SAID]])) == SAID


def test_tracked_changes_are_accepted():
    body = "<p><r><t>Arts: Neem </t></r><del><r><delText>50</delText></r></del><ins><r><t>5</t></r></ins></p>"
    assert read("a.docx", bare_word(body)) == [("Arts", "Neem 5")]


def test_a_zip_bomb_is_refused():
    with pytest.raises(Refusal, match="unpacks to more than"):
        read("a.docx", bare_word(" " * 33 * 2**20))
    with pytest.raises(Refusal, match="XML tags"):
        read("a.docx", bare_word("<p/>" * 10**6))


def test_a_textgrid_loses_its_tags_and_line_breaks():
    said = [("Arts", "<UNSURE>Is het</UNSURE>\n<5 of >9?"), ("Arts", "<UNIN/>")]
    assert read("a.TextGrid", textgrid(said)) == [("Arts", "Is het <5 of >9?")]


@pytest.mark.parametrize("tier", [None, "Speaker"])
def test_a_textgrid_per_speaker_is_one_conversation(tier):
    parts = [file(f"x_1_{who}.TextGrid", textgrid(only=who, name=tier)) for who in ("Patiënt", "Arts")]
    merged, other = read_conversations([*parts, file("y.txt", "A: Dag")])
    assert (merged.id, pairs(merged), other.id) == ("x_1", SAID, "y")


def test_two_patients_textgrids_stay_apart():
    parts = [file(f"x_patient{n}.TextGrid", textgrid(only="Patiënt")) for n in (1, 2)]
    assert [found.id for found in read_conversations(parts)] == ["x_patient1", "x_patient2"]


def test_webvtt_with_notes_styles_and_entities():
    text = (
        "WEBVTT\nLanguage: nl\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
        "<v.loud Dr. Bos>Is het <i>echt</i>\n&lt;5 &amp; stabiel?\n\nNOTE Arts: nakijken\n\n"
        "00:02.000 --> 00:03.000\nOf niet?\n\n00:03.000 --> 00:04.000\n- <v Els>12</v>\n- <v Dr. Bos>Mooi</v>\n"
    )
    [found] = read_conversations([file("a.vtt", text)])
    said = [("Dr. Bos", "Is het echt <5 & stabiel?"), ("Dr. Bos", "Of niet?"), ("Els", "12"), ("Dr. Bos", "Mooi")]
    assert (found.language, pairs(found)) == ("nl", said)


@pytest.mark.parametrize("line_end", ["\n", "\n\n"])
def test_srt_with_lost_or_doubled_blank_lines(line_end):
    assert read("a.srt", written(CUE + "{who}: {text}").replace("\n", line_end)) == SAID


def test_a_skipped_dialogue_has_no_turns():
    rows = [{"id": "1", "turns": [], "skipped": "too long"}, {"id": "2", "language": "nl", "turns": as_json()}]
    found = read_conversations([file("a.jsonl", "\n".join(map(json.dumps, rows)))])
    assert [(each.id, each.language, pairs(each)) for each in found] == [("1", "", []), ("2", "nl", SAID)]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("gesprek,spreker,tekst\nx,A,Ja\ny,A,Zo\nx,P,Nee", {"x": ["Ja", "Nee"], "y": ["Zo"]}),
        ("id,speaker,text\n1,A,Ja\n1,P,Nee\n2,A,Zo", {"1": ["Ja", "Nee"], "2": ["Zo"]}),
        ("nr,speaker,text\n1,A,Ja\n2,P,Nee\n3,P,", {"a": ["Ja", "Nee"]}),
        ('id,dialogue\nx,"A: Ja\nP: Nee"\ny,A: Zo', {"x": ["Ja", "Nee"], "y": ["Zo"]}),
        ("gesprek,tekst\nx,A: Ja", {"x": ["Ja"]}),
        ("text\nA: Ja\nA: Zo", {"a-1": ["Ja"], "a-2": ["Zo"]}),
    ],
)
def test_tables(table, expected):
    found = read_conversations([file("a.csv", table)])
    assert {each.id: [turn["text"] for turn in each.turns] for each in found} == expected


def test_a_markdown_table():
    assert read("a.md", "| Spreker | Tekst |\n|---|:---|\n" + written("| {who} | {text} |")) == SAID


def test_a_title_or_a_short_answer_is_not_a_label_on_its_own_line():
    assert read("a.txt", "Consult Bos\nJan\nJa\nEls\nJa\nJan\nZo.\nEls\nNee.")[:2] == [("Jan", "Ja"), ("Els", "Ja")]
    text = "Jan started transcription\nJan  0:01\nWanneer?\nEls  0:05\nOm 10:30\nJan stopped transcription"
    assert read("a.txt", text) == [("Jan", "Wanneer?"), ("Els", "Om 10:30")]


def test_a_stray_label_on_its_own_line_and_a_third_letter():
    found = read("a.txt", "Arts: Dag\nP: Ik zag een\narts\nstaan\nArts\nEn?\nP: Goed\nArts: Mooi\nV: Komt u?")
    assert found[1:3] == [("P", "Ik zag een arts staan"), ("Arts", "En?")]
    assert found[-1] == ("V", "Komt u?")


def test_a_list_in_a_turn_has_no_speakers():
    assert read("a.txt", "A: Neem\n- insuline: 5\nom 10:30: eten") == [("A", "Neem - insuline: 5 om 10:30: eten")]


def test_a_workbook_with_a_title():
    book = openpyxl.Workbook()
    for row in [("Consult",), (), ("Rol", "Uiting"), *SAID]:
        book.active.append(row)
    assert read("a.xlsx", saved(book)) == SAID


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "a.txt: no line starts with a speaker"),
        ("a.txt", "geheim", "a.txt: no line starts with a speaker"),
        ("a.txt", "Arts:\nPatiënt:", "say nothing"),
        ("a.txt", "Arts: Ja\nP: geheim\0 en meer", "row 2: the text holds the character U.0000"),
        ("a.txt", "A: geheim\n" * 50_001, "at most 50,000 lines"),
        ("a.docx", "Arts: geheim", "Save it as DOCX"),
        ("a.pdf", "%PDF-1.7 Arts: geheim", "PDF"),
        ("a.csv", "geheim,geheim\nP,Ja", "row 1: there is no column “text”"),
        ("a.csv", "speaker,text\n", "no turns"),
        ("a.csv", "speaker,text\nA,Ja\n,geheim", "row 3: the column “speaker” is empty"),
        ("a.csv", "id,speaker,text\n1,A,geheim\n2,P,Ja\n1,A,Zo", "row 4: .* may number turns or dialogues"),
        ("a.csv", "id,text\n1,A: Ja\n1,P: geheim", "row 3: row 2 has the same id"),
        ("a.jsonl", '{"turns": [{"text": "geheim"}]}', "row 1: each turn needs a speaker"),
        ("a.srt", "1\n00:00:01,000 --> straks\nA: geheim", "row 2: the cue's times"),
        ("a.TextGrid", textgrid([("A", "geheim")]).replace('"geheim"', '"zei "geheim" ja"'), r"row \d+: expected"),
        ("a.TextGrid", textgrid([("A", "geheim")])[:-20], "ends too early"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_cause_and_quotes_nobody(name, content, message):
    with pytest.raises(Refusal, match=message) as refusal:
        read(name, content)
    assert str(refusal.value).startswith(name)
    assert "geheim" not in str(refusal.value)


@pytest.mark.parametrize("piece", [" ", "a ", "1", "1:", "<v ", "*", '"', "[", "\t", "&#1", "- "])
def test_a_long_odd_line_takes_no_long_time(piece):
    start, odd = time.process_time(), piece * 30_000
    for name in ("a.txt", "a.vtt", "long.TextGrid"):
        survives(name, WRITERS[name]([("Arts", f"x{odd}y\n{odd}z")]) + odd)
    assert time.process_time() - start < 2


def survives(name, content):
    try:
        found = read_conversations([file(name, content)])
    except Refusal as refusal:
        found = str(refusal)
    if isinstance(found, str):
        assert found.startswith(name)
    else:
        assert all(turn["speaker"] and turn["text"] for each in found for turn in each.turns)


utterances = st.lists(st.text('abé"?.,:;1😀', min_size=1, max_size=5), min_size=1, max_size=4).map(" ".join)


@seed(1)
@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["Arts", "Pt", "Spreker 2"]), utterances), max_size=5))
def test_written_turns_read_back_in_every_format(said):
    for name, write in WRITERS.items():
        assert read(name, write(SAID + said)) == SAID + said


@seed(1)
@settings(max_examples=250, deadline=None, database=None)
@given(
    st.sampled_from(list(WRITERS)),
    st.integers(0, 600),
    st.integers(0, 30),
    st.text('\n\t\0 ":,<>[]{}*-.19Aa٣', max_size=8),
)
def test_a_damaged_file_is_read_or_refused(name, start, length, noise):
    text = WRITERS[name](SAID)
    start %= len(text)
    survives(name, text[:start] + noise + text[start + length :])


@pytest.mark.parametrize(
    ("label", "role", "names"),
    [
        *[(label, "doctor", []) for label in ("Arts", "A", "D", "Dr.", "Huisarts", "Nefroloog", "Uroloog", "GP")],
        *[(label, "patient", []) for label in ("P", "Pt", "PATIËNT", "Cliënt", "Patient 2", "de patiënt")],
        *[(label, "other", []) for label in ("Partner", "Nurse", "Dochter van patiënt")],
        *[(label, None, []) for label in ("Spreker 1", "spreker2", "SPEAKER_01", "B", "")],
        ("Dr. Jansen", "doctor", ["Jansen"]),
        ("Dr. J. de Wit (internist)", "doctor", ["de Wit"]),
        ("Mevr. Bos-Smit", "patient", ["Bos-Smit"]),
        ("Mevr. Bos (dochter)", "other", ["Bos"]),
        ("A. Aarts", None, ["Aarts"]),
        ("Marieke", None, ["Marieke"]),
        ("Bos, Els", None, ["Bos", "Els"]),
    ],
)
def test_what_a_label_says(label, role, names):
    assert (known_role(label), names_in_label(label)) == (role, names)


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("P: Hoe?\nA: Zo", "patient doctor"),
        ("A: Moe\nB: Sinds wanneer?", "patient doctor"),
        ("spreker2: dag\nspreker1: dag dag", "doctor patient"),
        ("Spreker 1: Hm?\nSpreker 2: Ik ben moe\nSpreker 3: Sinds wanneer dan?", "other patient doctor"),
        ("Els: Wat nu?\nArts: Rust\nPartner: Dat zei ik al", "patient doctor other"),
        ("Mevr. Bos: Wat nu?\nJan: Rust", "patient doctor"),
        ("Mevr. Bos: Wat is er?\nDhr. Smit: Moe", "doctor patient"),
        ("Arts: Ja\nPatiënt: Nee\nDhr. Bos: Zo", "doctor patient other"),
    ],
)
def test_roles_in_context(text, roles):
    assert list(guess_roles(as_json(read("a.txt", text))).values()) == roles.split()


def test_a_study_gets_an_item_per_transcript_with_one_spelling_per_speaker():
    files = [file(name, WRITERS[name](SAID)) for name in ("a.vtt", "long.TextGrid")]
    files.append(file("b.docx", word([written("{who}: {text}").replace("Arts", "ARTS")])))
    items = read_transcripts(files, list(speaker_labels(files)))
    assert {item.key: pairs(item) for item in items} == {"a": SAID, "b": SAID, "long": SAID}


def test_primock57_reads_the_same_from_textgrids_and_jsonl():
    grids = read_conversations([File.at(path) for path in public_data("transcripts/textgrid").glob("*.TextGrid")])
    published = {each.id: each for each in read_conversations([File.at(public_data("transcripts/primock57.jsonl"))])}
    assert grids
    for grid in grids:
        assert [(who.lower(), text) for who, text in pairs(grid)] == pairs(published[grid.id])
