"""Room codes, secret tokens and display names."""

import hashlib
import re
import secrets
import unicodedata

from catlr.errors import CatlrError

# No vowels, so that no code is a word, and none of the look-alikes 0/Q, 1/L, 2/Z, 5/S, 6/G and 8/B.
CODE_ALPHABET = "CDFHJKMNPRTVWXY3479"
CODE_LENGTH = 6
RETURN_CODE_LENGTH = 9  # it is typed into the same field, so its length tells the two apart
MAX_NAME_LENGTH = 40

# Control characters, lone surrogates, and the marks that reverse the text around them.
_FORBIDDEN_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def generate_code(length: int = CODE_LENGTH) -> str:
    """Return a random code of `length` characters."""
    return "".join(secrets.choice(CODE_ALPHABET) for _ in range(length))


def normalize_code(text: str) -> str:
    """Return the code in `text`, ignoring case, character width, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).upper()


def generate_token() -> str:
    """Return a random 192-bit secret that is safe in a URL."""
    return secrets.token_urlsafe(24)


def hash_token(token: str) -> str:
    """Return the digest that the database stores instead of `token`."""
    return hashlib.sha256(token.encode()).hexdigest()


def normalize_name(text: str) -> str:
    """Return `text` as one line. Raises CatlrError if it is blank or over MAX_NAME_LENGTH."""
    name = " ".join(_FORBIDDEN_CHARACTERS.sub(" ", text).split())
    if not any(character.isprintable() for character in name.replace(" ", "")):
        raise CatlrError("Enter a name, so that your teacher knows who you are.")
    if len(name) > MAX_NAME_LENGTH:
        raise CatlrError(f"A name has at most {MAX_NAME_LENGTH} characters, not {len(name):,}.")
    return name
