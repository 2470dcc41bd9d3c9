"""Synthetic doctor-patient dialogues."""
