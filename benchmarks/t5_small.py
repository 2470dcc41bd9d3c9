"""A fine-tuned T5's three kinds of inference, beside the ranker and the commonest sense.

Arguments: the model's folder, the dictionary that it was trained on, and files of labelled snippets. Only that
dictionary's abbreviations are scored. The threshold is tuned first, on the synthetic sample.
"""

import sys
from dataclasses import replace
from pathlib import Path

from clinnlp.reading.text import File
from expansion import open_expander
from expansion.dictionary.files import builtin, read_dictionary
from expansion.inference import MODES
from expansion.management.figures import figure, values
from expansion.scoring.gold import read_gold
from expansion.scoring.metrics import compare, summarise
from expansion.scoring.scorer import Scorer
from expansion.scoring.testsets import synthetic_sample
from expansion.scoring.tuning import tune


def narrowed(golds, dictionary):
    """Every other label counts neither way."""

    def spans(gold):
        return [s if dictionary.senses(gold.text[s.start : s.end]) else replace(s, optional=True) for s in gold.spans]

    golds = (replace(gold, spans=spans(gold)) for gold in golds)
    return [gold for gold in golds if not all(span.optional for span in gold.spans)]


def marked(expander, golds, ways):
    """For each way, every snippet's marks."""
    scorer, results = Scorer(golds, builtin()), expander.expand_in_ways(({"text": g.text} for g in golds), ways)
    rows = ([scorer.spans(gold, one["spans"]) for one in own] for gold, own in zip(golds, results, strict=True))
    return list(zip(*rows, strict=True))


def main(model: str, trained_on: str, *files: str) -> None:
    dictionary, t5 = read_dictionary(File.at(Path(trained_on))), open_expander(model=model)
    tuned = tune(t5, narrowed(synthetic_sample(), dictionary))
    for way in tuned["ways"]:
        print(f"{way['threshold'] or way['inference']:<16}{values(way, 'dr', 'dp', 'ea', 'ta')}{way['f']:>8.1%}")
    print("Threshold:", tuned["threshold"])
    for file in files:
        golds = narrowed(read_gold(File.at(Path(file))), dictionary)
        labels = sum(not span.optional for gold in golds for span in gold.spans)
        print(f"\n{Path(file).name}: {len(golds):,} snippets, {labels:,} labels\n{'DR':>24}{'DP':>8}{'EA':>8}  TA")
        rows = dict(zip(MODES, marked(t5, golds, [(mode, tuned["threshold"]) for mode in MODES]), strict=True))
        for name in ("ranker", "dictionary"):
            expander = open_expander(engine=name)
            [rows[name]] = marked(expander, golds, [(expander.inference, expander.threshold)])
        for name, own in rows.items():
            scores = summarise(own)
            print(f"{name:<16}{values(scores, 'dr', 'dp', 'ea')}  {figure(scores['ta'])}")
        print("Elicitive less standard:", figure(compare(rows["elicitive"], rows["standard"])["ta"], "+"), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
