"""The pages under Abbreviations."""
