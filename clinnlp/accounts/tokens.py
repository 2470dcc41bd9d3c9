"""Secrets that are shown once and stored as a hash."""

import hashlib
import secrets


def new_token() -> tuple[str, str]:
    """A secret and its digest."""
    token = secrets.token_urlsafe(32)
    return token, digest(token)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
