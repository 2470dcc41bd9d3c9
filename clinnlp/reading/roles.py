"""What a speaker's label says: who is the doctor, who the patient, and whose name it holds."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinnlp.reading.text import fold

if TYPE_CHECKING:
    from clinnlp.reading.transcripts import Turn

WORD = re.compile(r"[^\W\d_]+")
WORD_OR_BREAK = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|[,/()\[\]&]")
# In order of precedence: "Dochter van patiënt" is no patient, and "Mevr. dr. Bos" is a doctor.
KINDS = ["other", "doctor", "patient", "courtesy", "anonymous", "qualifiers"]


@lru_cache(maxsize=1024)
def speaker_key(label: str) -> str:
    """The same for "Patiënt" and "PATIENT", and for "Dr." and "Dr"."""
    letters = unicodedata.normalize("NFKD", fold(label))
    return "".join(c for c in letters if c != "." and not unicodedata.combining(c))


def known_role(label: str) -> str | None:
    """The role that a generic label stands for: doctor, patient or other."""
    kind = _kind(label)
    if kind == "courtesy":
        return "patient"
    return kind if kind in ("doctor", "patient", "other") else _lexicon()["letters"].get(_letter(label))


def is_generic(label: str) -> bool:
    """Whether a label is a role or a placeholder, with at most a name: "Dr. Bos" is, and "de arts zei" is not."""
    is_prose = any(name.split()[-1].islower() for name in names_in_label(label))
    return _kind(label) not in (None, "qualifiers") and not is_prose


def is_heading(label: str) -> bool:
    return speaker_key(label).rstrip("0123456789") in _lexicon()["headings"]


def is_name(label: str) -> bool:
    """For a label that occurs once: "Dr. van der Berg" is a speaker, and "en toen zei" the rest of a wrapped line."""
    words = label.split()
    if "," in label:  # "Wit, Jan de"
        return not any(word[0].islower() and word.strip(",") not in _lexicon()["particles"] for word in words)
    if len(words) < 2:
        return bool(words)
    return not words[-1][0].islower() or (len(words) == 2 and not label[0].islower())


def names_in_label(label: str) -> list[str]:
    """The personal names in a label, each as one run of words: "Dr. J. de Wit (arts)" gives "de Wit"."""
    runs: list[list[str]] = [[]]
    for word in WORD_OR_BREAK.findall(unicodedata.normalize("NFC", label)):
        if all(len(part) == 1 or _word_kind(part) for part in WORD.findall(word)):
            runs.append([])
        else:
            runs[-1].append(word)
    for run in runs:
        while run and run[-1].lower() in _lexicon()["particles"] and not (len(runs) == len(run) == 1):
            run.pop()
    return [" ".join(run) for run in runs if run]


def guess_roles(turns: Sequence["Turn"]) -> dict[str, str]:
    """A role for every speaker of one conversation: by label where that tells, and else by how they speak."""
    words: Counter[str] = Counter()
    questions: Counter[str] = Counter()
    for turn in turns:
        words[turn["speaker"]] += len(turn["text"].split())
        questions[turn["speaker"]] += turn["text"].count("?")
    letters = set(map(_letter, words))
    # A beside B is an enumeration, and beside Q or V (vraag) an answer.
    initials = not ("a" in letters and letters & {"b", "q", "v"} and "p" not in letters)
    roles = {
        speaker: role
        for speaker in words
        if (role := known_role(speaker)) and _kind(speaker) != "courtesy" and (initials or not _letter(speaker))
    }
    unknown = [speaker for speaker, _ in words.most_common() if speaker not in roles]
    addressed = [speaker for speaker in unknown if _kind(speaker) == "courtesy"]
    if addressed and "patient" not in roles.values() and ("doctor" in roles.values() or addressed != unknown):
        roles[addressed[0]] = "patient"
        unknown.remove(addressed[0])
    vacant = [role for role in ("doctor", "patient") if role not in roles.values()]
    candidates = [speaker for speaker in words if speaker in unknown[: len(vacant)]]
    roles.update(zip(sorted(candidates, key=lambda speaker: -questions[speaker]), vacant, strict=False))
    return {speaker: roles.get(speaker, "other") for speaker in words}


def _letter(label: str) -> str:
    key = speaker_key(label).rstrip("0123456789")
    return key if len(key) == 1 else ""


def _kind(label: str) -> str | None:
    kinds = set(map(_word_kind, WORD.findall(unicodedata.normalize("NFC", label))))
    return next((kind for kind in KINDS if kind in kinds), None)


@lru_cache(maxsize=1024)
def _word_kind(word: str) -> str | None:
    key, lexicon = speaker_key(word), _lexicon()
    # Three letters before the ending, or the surnames Aarts and Baarts would be doctors.
    is_specialist = key[3:].endswith(tuple(lexicon["doctor_endings"])) or key[2:] in ("oloog", "ologist")
    return next((kind for kind in KINDS if key in lexicon[kind]), "doctor" if is_specialist else None)


@cache
def _lexicon() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
