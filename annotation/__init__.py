"""Studies: rubrics, items, raters, their answers, and what follows from them."""
