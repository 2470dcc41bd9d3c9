"""What a rater does: join, consent, be handed items, answer, correct."""
