"""Writes, as CSV, the built-in senses of the 44 abbreviations that t5-small is fine-tuned on where there is no GPU."""

import csv
import sys

from expansion.dictionary.files import builtin

# The 14 of the CASI windows, and 30 that are common in notes. "or" and "us" are also ordinary words.
ABBREVIATIONS = """ac av bal ca cvp dc er im le otc pac pda ra sbp
abd bid bp c/o chf cp cxr dm dx f/u h/o hr htn hx mi ms neg or pe po prn pt s/p sob sx tx us uti w/ yo"""

if __name__ == "__main__":
    senses = [sense for key in ABBREVIATIONS.split() for sense in builtin().senses(key) if sense.expansion]
    rows = ((sense.abbreviation, sense.expansion, sense.prior, "|".join(sense.equivalents)) for sense in senses)
    csv.writer(sys.stdout).writerows([("abbreviation", "expansion", "prior", "equivalents"), *rows])
