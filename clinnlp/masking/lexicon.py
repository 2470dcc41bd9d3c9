"""What is known about a language's words: which are names, which never are, and which announce one."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from clinnlp.masking.masks import TOKEN, Terms, folded

# How firmly the words before it announce a name.
FAINT, LIKELY, SURE, TITLE = 1, 2, 3, 4
CUES = {"faint_cues": FAINT, "likely_cues": LIKELY, "sure_cues": SURE, "titles": TITLE}

Cues = dict[str, list[tuple[list[str], Any]]]


@dataclass(frozen=True, eq=False)
class Lexicon:
    language: str
    first_names: frozenset[str]
    common_names: frozenset[str]
    names: frozenset[str]  # with deduce's far longer lists, in which many are also words
    given_names: frozenset[str]  # the first names among those
    ordinary: frozenset[str]
    ambiguous: frozenset[str]
    verbs: frozenset[str]
    abbreviations: frozenset[str]
    eponyms: frozenset[str]
    heads: frozenset[str]
    particles: frozenset[str]
    fillers: frozenset[str]
    pronouns: frozenset[str]
    prepositions: frozenset[str]
    named_things: frozenset[str]
    titles: frozenset[str]
    doubtful_titles: frozenset[str]
    not_before_title: frozenset[str]
    endings: tuple[str, ...]
    term_endings: tuple[str, ...]
    surname_endings: tuple[str, ...]
    town_endings: tuple[str, ...]
    name_cues: Cues
    place_cues: Cues
    places: Terms

    def surnamelike(self, key: str) -> bool:
        return len(key) > 6 and key.endswith(self.surname_endings) and not (key in self.ordinary or key in self.eponyms)

    def wordlike(self, key: str, capital: bool = False) -> bool:
        """Whether a word that stands where a name could is probably no name."""
        if key in self.ordinary or key in self.abbreviations:
            return True
        if key in self.names or self.surnamelike(key):
            return False
        return key.endswith(self.term_endings if capital else self.endings) or key.removesuffix("s") in self.ordinary


@cache
def data(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("data") / f"{name}.toml").read_text("utf-8"))


def package_folder(name: str) -> Path:
    """Found without importing the package, for when only its data is needed."""
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(name)
    return Path(spec.origin).parent


def deduce_lists() -> Path:
    return package_folder("deduce") / "data" / "lookup"


def _deduce_words(*lists: str) -> frozenset[str]:
    files = (deduce_lists() / "src" / name / "items.txt" for name in lists)
    return frozenset(folded(word) for file in files for word in file.read_text("utf-8").splitlines() if word.isalpha())


def _cues(lists: dict[str, Any], meanings: dict[str, Any]) -> Cues:
    """Each cue's words and meaning under its last word, longest first."""
    cues: Cues = {}
    for name, meaning in meanings.items():
        for phrase in lists[name].split(","):
            words = TOKEN.findall(folded(phrase).replace("'s", ""))
            cues.setdefault(words[-1], []).append((words, meaning))
    return {last: sorted(found, key=lambda cue: -len(cue[0])) for last, found in cues.items()}


@cache
def lexicon(language: str) -> Lexicon:
    lists = data(f"{language}_words") | data(f"{language}_names")

    def words(name: str) -> frozenset[str]:
        return frozenset(folded(lists.get(name, "")).split())

    common = words("first_names") | words("surnames")
    ordinary = words("ordinary")
    if language == "nl":
        ordinary |= _deduce_words("whitelist/lst_common_word", "whitelist/lst_medical_term") - words("eponyms")
    ambiguous = words("ambiguous") | (common & ordinary)
    return Lexicon(
        language=language,
        first_names=words("first_names"),
        common_names=common,
        names=common | _deduce_words("names/lst_first_name", "names/lst_surname", "names/lst_interfix_surname"),
        given_names=_deduce_words("names/lst_first_name"),
        ordinary=ordinary - ambiguous,
        ambiguous=ambiguous,
        verbs=words("verbs"),
        abbreviations=words("abbreviations"),
        eponyms=words("eponyms") - words("usually_names"),
        heads=words("heads"),
        particles=words("particles"),
        pronouns=words("pronouns"),
        prepositions=words("prepositions"),
        named_things=words("named_things"),
        fillers=frozenset(TOKEN.findall(folded(lists["fillers"]))),
        titles=frozenset(title.split()[-1] for title in lists["titles"].split(",")),
        doubtful_titles=words("doubtful_titles"),
        not_before_title=words("not_before_title"),
        endings=tuple(words("endings")),
        term_endings=tuple(words("term_endings")),
        surname_endings=tuple(words("surname_endings")),
        town_endings=tuple(words("town_endings")),
        name_cues=_cues(lists, CUES),
        place_cues=_cues(lists, {"place_cues": "place", "work_cues": "institution"}),
        places=Terms((name, kind) for kind in ("place", "institution") for name in lists[f"{kind}s"].split(",")),
    )
