"""A small Dutch dictionary as Excel saves it, and a corpus in which one abbreviation has two senses."""

from itertools import product

DICTIONARY = """Afkortingen nefrologie;;

Afkorting;Betekenis;Gewicht
RR;bloeddruk;0,8
RR;relatief risico;0,2
HT;hypertensie;
pt;patiënt;
ivm;in verband met;
"""
CORPUS = "\n".join(
    [
        *map(
            " ".join,
            product(
                ["De bloeddruk is", "De bloeddruk bleef"],
                ["te hoog", "goed", "laag"],
                ["ondanks amlodipine.", "met lisinopril.", "bij hypertensie.", "bij deze patiënt."],
            ),
        ),
        *map(
            " ".join,
            product(
                ["Het relatief risico in", "Het relatief risico volgens"],
                ["de cohortstudie", "de trial", "het artikel"],
                ["was klein.", "was groot.", "is onzeker.", "daalde."],
            ),
        ),
    ]
)
