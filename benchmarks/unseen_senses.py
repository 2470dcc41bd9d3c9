"""How well the shipped ranker takes senses that it was never trained on, as when a user adds them.

unseen_senses.txt holds model-written senses for common abbreviations, with sentences. Those whose long form the
dictionary has, under any abbreviation, are left out. The calibration notes show what adding them does to their rivals.
"""

from pathlib import Path

from clinnlp.reading.text import File
from expansion.dictionary.examples import Labelled, read_labelled, shipped
from expansion.dictionary.files import builtin, in_use
from expansion.dictionary.senses import Dictionary, Sense, key_of, plain
from expansion.expander import Expander


def accuracy(expander: Expander, texts: list[Labelled], added: Dictionary) -> str:
    right = []
    for labelled, result in zip(texts, expander.expand_all({"text": text.text} for text in texts), strict=True):
        guesses = {span["start"]: plain(span["expansion"]) for span in result["spans"]}
        labels = [label for label in labelled.labels if key_of(labelled.text[label.start : label.end]) in added.entries]
        right += [guesses.get(label.start) == plain(label.expansion) for label in labels]
    return f"{sum(right) / len(right):.1%} of {len(right)}"


def main() -> None:
    known = {plain(wording) for sense in builtin() for wording in sense.wordings}
    texts = read_labelled(File.at(Path(__file__).with_suffix(".txt")))
    unseen = [text for text in texts if plain(text.labels[0].expansion) not in known]
    senses = (Sense(text[start:end], expansion, own=True) for text, [(start, end, expansion), *_], _ in unseen)
    added, notes = Dictionary("added", "en", senses), shipped("calibration")
    before, after = Expander(builtin()), Expander(in_use(added))
    print(f"{len(list(added))} new senses: {accuracy(after, unseen, added)}")
    print(f"Their rivals: {accuracy(before, notes, added)} before, {accuracy(after, notes, added)} after")


if __name__ == "__main__":
    main()
