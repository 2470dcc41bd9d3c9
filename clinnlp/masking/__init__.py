"""Finding what could identify a patient in a text, and masking it."""
