"""Making text from a cluster safe to store and print, and decoding the base64 in it."""

import base64
import re
import zlib

from xpviz.core.objects.caching import regex

UNPACKED_LIMIT = 64 * 1024

_COLOUR = regex(r"\x1b\[[0-9;]{0,30}m")
# Controls that drive terminals or break XML, text direction overrides, and lone surrogates.
_UNPRINTABLE = regex(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    "|\r(?!\n)"
)
_PACKED = regex(
    r"(?:To see the full error run: )?(?:echo \\?[\"']?)?(H4sI[A-Za-z0-9+/]{16,}={0,2})"
    r"(?:\\?[\"']? \| base64 (?:-d|-D|--decode) \| gunzip)?"
)
_PUBLIC = regex(
    # In DER a certificate or a public key opens with two sequences, and a private key does not.
    r"(?=.{64})(?:MFkw|MII..[DTjz][AC])"
    # A zip file, a PNG and a JPEG.
    r"|UEsDB|iVBORw0KGg|/9j/4"
)
_URL_ESCAPE = regex(r"%(?:22|20|7B|3A|2F)")


def printable(value: str) -> str:
    if value.isprintable():
        return value
    return _UNPRINTABLE.sub(_control_picture, _COLOUR.sub("", value))


def _control_picture(found: re.Match[str]) -> str:
    code = ord(found[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def unpack_errors(message: str) -> str:
    """Replace Terraform's base64-gzip errors by their text, `UNPACKED_LIMIT` bytes in all."""
    remaining = UNPACKED_LIMIT

    def unpack(found: re.Match[str]) -> str:
        nonlocal remaining
        if remaining <= 0:
            return "[a further packed error is left out]"
        inflater = zlib.decompressobj(wbits=31)
        # Events truncate long messages. The complete base64 groups can still be decompressed.
        packed = found[1][: len(found[1]) // 4 * 4]
        try:
            unpacked = inflater.decompress(base64.b64decode(packed), remaining)
        except (zlib.error, ValueError):
            return "[a packed error that cannot be unpacked]"
        remaining -= len(unpacked)
        ending = "" if inflater.eof else "\n[cut short]"
        return "\n" + unpacked.decode(errors="replace").strip() + ending

    return _PACKED.sub(unpack, message) if "H4sI" in message else message


def decoded(word: str) -> str | None:
    """Return the text that a base64 word encodes, after gunzip if needed, or else None."""
    try:
        data = base64.b64decode(word, validate=True)
        if word.startswith("H4sI"):
            # The limit depends on the compressed size, so that many small gzip bombs stay cheap.
            limit = min(UNPACKED_LIMIT, 20 * len(word))
            data = zlib.decompressobj(wbits=31).decompress(data, limit)
        return data.decode()
    except (ValueError, zlib.error):
        return None


def is_harmless(word: str) -> bool:
    """Whether base64 is a certificate, a public key, or text that has already been searched."""
    if _PUBLIC.match(word) or _URL_ESCAPE.search(word):
        return True
    text = decoded(word)
    return text is not None and (len(text.split()) > 1 or text.startswith("{"))
