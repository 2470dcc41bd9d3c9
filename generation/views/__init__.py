"""The pages under Dialogues."""
