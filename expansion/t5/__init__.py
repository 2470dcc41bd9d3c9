"""The paper's own engine: a T5 model that rewrites a snippet with its abbreviations written out."""
