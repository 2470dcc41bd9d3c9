"""The forms of the pages under Dialogues."""
