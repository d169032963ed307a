"""Mailboxes in the mbox format, with replies as links."""

import email
import email.policy
import re
from contextlib import suppress
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from pathlib import Path

from jaxnrt.corpus.text.markup import without_html
from jaxnrt.readers.documents import made_up_id
from jaxnrt.readers.exports import MAIL
from jaxnrt.readers.files import parsing, read_bytes
from jaxnrt.readers.tables import Sheet, sheet_of_fields

# Archives of lists do not escape a "From " in a text, at which `mailbox` would split.
MESSAGE_START = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?From (?:.*\d:\d\d.* \d{4}.*|\r?)\n(?=[\w-]+:)")
_ID = re.compile(r"<\s*([^<>\s]+)\s*>")
_PREFIXES = re.compile(r"(?i)^(?:\W*(?:re|fwd?|aw|wg|sv)\s*:|\s*\[[^][]*\])+")
# From here on it is the earlier message, a signature, a list's footer or an attachment.
_END = re.compile(
    r"(?mi)^(?:-- $|--\n(?=(?:.*\n){0,8}\s*\Z)|_{20,} *$"
    r"|-{2,} ?(?:original message|next part) ?--|(?:#+\s+)?To unsubscribe\b"
    r"|You received this message because|\*?From:.*\n(?:.+\n)?\*?(?:Sent|Date):)"
)
_QUOTED = re.compile(r"(?m)^[ \t]*>.*|^(?:On .*\n)?.*(?:wrote|writes|schrieb.*|a écrit ?):[ \t]*$")


def mbox_sheet(path: Path, encoding: str) -> Sheet:
    """No column has the senders or the recipients, so that they reach no model or report."""
    before, *messages = MESSAGE_START.split(read_bytes(path))
    if before.strip():
        raise ValueError(
            f"{path} does not begin as an mbox does, with 'From ', a sender and a time; export "
            "the mailbox again, or give another format= (--format)"
        )
    rows = []
    for number, data in enumerate(messages, 1):
        with parsing(f"{path}, message {number}", "mail", "mend or remove it"):
            message = email.message_from_bytes(data, policy=email.policy.default)
            rows.append((number, _fields(message, encoding)))
    return sheet_of_fields(str(path), rows, unit="message", export=MAIL)


def _fields(message: EmailMessage, encoding: str) -> dict[str, str]:
    # Unparsed, since the parser stops at the first flaw in an id.
    headers = {name.lower(): str(value) for name, value in message.raw_items()}
    subject, date = str(message.get("subject", "")).strip(), headers.get("date", "")
    with suppress(OverflowError, ValueError):
        date = parsedate_to_datetime(date).date().isoformat()
    text = f"{_PREFIXES.sub('', subject)}\n\n{_own_text(message, encoding)}".strip()
    written = headers.get("message-id", "").strip()
    name = next(iter(_ID.findall(written)), written) or made_up_id(text, date)
    # Older programs put the sender's address before the id.
    parents = _ID.findall(headers.get("in-reply-to", "")) or _ID.findall(
        headers.get("references", "")
    )
    return {
        "Message-ID": name,
        "URI": f"mid:{name}",
        "In-Reply-To": "".join(parents[-1:]),
        "Date": date,
        "Subject": subject,
        "text": text,
    }


def _own_text(message: EmailMessage, encoding: str) -> str:
    """Less what it quotes, which would make every thread a topic."""
    body = message.get_body(("plain", "html"))
    if body is None or not isinstance(data := body.get_payload(decode=True), bytes):
        return ""
    try:
        text = data.decode(body.get_content_charset(encoding), "replace")
    except LookupError:  # such as "unknown-8bit"
        text = data.decode(encoding, "replace")
    if body.get_content_subtype() == "html":
        text = without_html(re.sub(r"(?is)<blockquote.*</blockquote>", " ", text))
    return _QUOTED.sub("", _END.split(text.replace("\r\n", "\n"), maxsplit=1)[0])
