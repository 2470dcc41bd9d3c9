"""People's names: by the words that announce them, and by lists. The firmer the cue, the less a word must prove."""

from clinnlp.masking.lexicon import FAINT, LIKELY, SURE, TITLE
from clinnlp.masking.line import Line, capitalised
from clinnlp.masking.masks import Mask
from clinnlp.masking.rules import cue

MAX_WORDS = 6
GAPS = {
    FAINT: ("", ",", "'s", ":"),
    LIKELY: ("", ",", "'s", ":", "("),
    SURE: ("", ",", ":", "'s", "-", "=", "?"),
    TITLE: ("", "."),
}
HESITATIONS = frozenset({"um", "uh", "er", "erm", "uhm", "eh", "ehm"})


def name_masks(line: Line) -> list[Mask]:
    lexicon, masks, done = line.lexicon, [], -1
    for i, key in enumerate(line.keys):
        if i < done:
            continue
        found = None
        if i > done and (key in lexicon.common_names or not line.words[i].islower()) and _unannounced(line, i):
            found = _first_word(line, i, done), last_word(line, i, LIKELY)
        elif key in lexicon.name_cues and line.key(i + 1):
            found = _announced(line, i)
        if found:
            masks.append(line.mask(*found, "name"))
            done = found[1]
    return masks


def _announced(line: Line, i: int) -> tuple[int, int] | None:
    lexicon, first = line.lexicon, i + 1
    while line.key(first) in HESITATIONS and first < i + 4:
        first += 1
    after = line.key(first)
    if after in lexicon.ordinary and after not in lexicon.particles and len(after) > 1 and line.words[first].islower():
        return None
    level = line.cue(i, lexicon.name_cues)
    if not level or not after or line.gap(i + 1).lower() not in GAPS[level]:
        return None
    if level == SURE and line.keys[i] == "name" and not line.gap(i + 1):
        level = LIKELY
    if level == SURE and not lexicon.named_things.isdisjoint(line.keys[max(0, i - 2) : i]):
        return None
    if line.keys[i] in lexicon.doubtful_titles and not capitalised(line.words[i]):
        if line.key(i - 1) in lexicon.not_before_title:
            return None
        # "MS Contin", "MR. Echo shows" and "miss work", but also "dr okafor" and "MR. OKAFOR".
        level = SURE if line.keys[i] in ("mr", "dr") and (line.caseless or line.words[i].islower()) else FAINT
    return name_at(line, first, level)


def name_at(line: Line, first: int, level: int) -> tuple[int, int] | None:
    """The first and last word of the name that starts here, if there is one."""
    core = first
    while core < first + 4 and _leads(line, core, level):
        core += 1
    if core > first:
        # An initial's full stop may also end the sentence.
        far = line.spans[core][0] - line.spans[core - 1][1] > len(". ")
        listed = line.keys[core] in line.lexicon.names
        # "Broek" is a word, but "mevrouw van den broek" a person.
        prefixed = level >= SURE and listed and line.keys[first] == "van"
        telling = line.gap(core) or (listed and (line.keys[first] != "de" or capitalised(line.words[core])))
        if prefixed or is_name(line, core, LIKELY if far or (telling and level == FAINT) else level):
            return first, last_word(line, core, level)
    if is_name(line, first, level):
        return first, last_word(line, first, level)
    word = line.words[first]
    if level == TITLE and len(word) == 1 and word.isupper() and (word not in "IAU" or line.gap(first + 1) == "."):
        return first, first
    return None


def _leads(line: Line, i: int, level: int) -> bool:
    """Whether word i is an initial or a particle (van, de) before another word."""
    if i + 1 >= len(line.words) or line.gap(i + 1) not in ("", ".", "-", "'"):
        return False
    word = line.words[i]
    if len(word) == 1 and word.isalpha():
        dotted = line.gap(i + 1) == "."
        return (word.isupper() and (dotted or word not in "IAU")) or (level >= SURE and word not in "iauIAU")
    return line.keys[i] in line.lexicon.particles and line.gap(i + 1) != "."


def is_name(line: Line, i: int, level: int) -> bool:
    lexicon, key, word = line.lexicon, line.keys[i], line.words[i]
    if len(key) < 2 or not key.replace("'", "").replace("’", "").isalpha() or line.cue(i, lexicon.name_cues) == TITLE:
        return False
    if level < SURE and (line.names_a_thing(i) or (key in lexicon.eponyms and not _usable_eponym(line, i, level))):
        return False
    common = key in lexicon.common_names
    if capitalised(word):
        if level >= SURE:
            new_sentence = level == SURE or line.gap(i) == "."
            return common or not (key in lexicon.ordinary and (new_sentence or len(key) < 4))
        if level == LIKELY:
            return common or not lexicon.wordlike(key, capital=True)
        return (common and key != "ed") or (key in lexicon.names and len(key) > 3 and not lexicon.wordlike(key))
    if key in lexicon.verbs or (key in lexicon.abbreviations and not (common and level >= SURE)):
        return False
    if level >= SURE:
        return common or (
            len(key) > 2 and not lexicon.wordlike(key) and (line.caseless or word.isupper() or key in lexicon.names)
        )
    if key in lexicon.ambiguous:
        return level == LIKELY and key in lexicon.first_names and key not in ("frank", "guy")
    if common or not line.caseless or key in lexicon.ordinary:
        return common
    if level == LIKELY:
        return len(key) > 3 and (key in lexicon.names or lexicon.surnamelike(key))
    return len(key) > 4 and (key in lexicon.given_names or lexicon.surnamelike(key))


def _usable_eponym(line: Line, i: int, level: int) -> bool:
    """ "Hello Murphy" is a person, "mother Parkinson's" and "with Murphy" are not."""
    return level == LIKELY and line.keys[i] in line.lexicon.common_names and line.gap(i + 1) != "'s"


def _unannounced(line: Line, i: int) -> bool:
    lexicon, key, word = line.lexicon, line.keys[i], line.words[i]
    if key in lexicon.ordinary or len(key) < 2:
        return False
    common = key in lexicon.common_names
    if not common and (not capitalised(word) or lexicon.wordlike(key, capital=True)):
        return False
    if line.names_a_thing(i):
        return False
    follower = line.key(i + 1) if line.gap(i + 1) == "" else ""
    if not capitalised(word):
        if key in lexicon.first_names and key not in lexicon.verbs and follower in lexicon.common_names:
            return key not in lexicon.abbreviations or follower not in lexicon.ambiguous
        return len(key) > 3 and not (key in lexicon.ambiguous or key in lexicon.eponyms or key in lexicon.abbreviations)
    paired = bool(follower) and capitalised(line.words[i + 1]) and _continues(line, i + 1, LIKELY)
    listed = key in lexicon.names or lexicon.surnamelike(follower)
    listed = listed or (follower in lexicon.common_names and follower not in lexicon.ambiguous)
    if paired and (key in lexicon.first_names or (listed and key not in lexicon.eponyms)):
        return True
    if key in lexicon.eponyms:
        return False
    inside = line.gap(i) in ("", ",") and not line.caseless
    if common:
        return key not in lexicon.ambiguous or (
            inside and key in lexicon.first_names and key not in ("ed", "may", "april", "june")
        )
    if cue("after_name", lexicon.language).match(line.text, line.spans[last_word(line, i, LIKELY)][1]):
        return True
    if len(key) < 4 or key in lexicon.ambiguous:
        return False
    if key in lexicon.given_names and cue("after_subject", lexicon.language).match(line.text, line.spans[i][1]):
        return True
    if not inside and line.gap(i + 1) == "," and line.key(i + 1) in lexicon.first_names:
        return capitalised(line.words[i + 1])
    return inside and (key in lexicon.names or lexicon.surnamelike(key)) and line.words[i - 1].islower()


def _first_word(line: Line, i: int, done: int) -> int:
    """Goes back over initials and particles."""
    first = i
    while first > max(done + 1, i - 3) and _leads(line, first - 1, FAINT) and line.gap(first - 1) not in ("/", "'"):
        particle = len(line.words[first - 1]) > 1 and line.words[first - 1].islower()
        if particle and (line.lexicon.language == "en" or line.keys[i] in line.lexicon.first_names):
            break
        # "in Zwolle", unlike "in 't Veld".
        if particle and first == i and line.keys[i - 1] in ("in", "op"):
            break
        first -= 1
    return first


def last_word(line: Line, i: int, level: int) -> int:
    last = i
    # A register's "Name: SMITH, JOHN".
    if level == SURE and line.gap(i) == ":" and line.gap(i + 1) == "," and is_name(line, i + 1, SURE):
        last += 1
    while last < i + MAX_WORDS and line.gap(last + 1) in ("", "-"):
        core = last + 1
        while core < last + 4 and _leads(line, core, FAINT):
            core += 1
        if core > last + 1 and _continues(line, core, min(level, LIKELY)):
            last = core
        elif _continues(line, last + 1, level):
            last += 1
        else:
            break
    return last


def _continues(line: Line, i: int, level: int) -> bool:
    lexicon, key, word = line.lexicon, line.keys[i], line.words[i]
    if len(key) < 2 or not key.replace("'", "").replace("’", "").isalpha() or key in lexicon.ordinary:
        return False
    if capitalised(word):
        return key in lexicon.common_names or key not in lexicon.abbreviations
    if key in lexicon.abbreviations or key in lexicon.verbs:
        return False
    if capitalised(line.words[i - 1]) and not line.caseless:
        return word.isupper() and key in lexicon.common_names
    if key in lexicon.common_names:
        return True
    after_first_name = line.keys[i - 1] in lexicon.first_names or line.gap(i) == "-"
    return len(key) > 3 and not lexicon.wordlike(key) and (level == SURE or after_first_name or key in lexicon.names)
