"""The default engine: one small encoder reads the text and the senses, and ranks each abbreviation's senses."""
