"""A model on an OpenAI-compatible chat server."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypedDict

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError, MaxRetryError

from narravid.errors import ModelError, UsageError
from narravid.workers import loaded_once, waiting

KEY_VARIABLE = "NARRAVID_API_KEY"

_MAX_REPLY_TOKENS = 64
_MAX_QUOTED_CHARACTERS = 200
_TIMEOUT = urllib3.Timeout(connect=10, read=120)
# A busy server gets a minute to recover. One that is not there gets seconds.
_RETRY = urllib3.Retry(
    total=6,
    connect=2,
    read=2,
    other=0,
    allowed_methods=["POST"],
    status_forcelist=[408, 429, 500, 502, 503, 504],
    backoff_factor=1,
    backoff_jitter=0.5,
    retry_after_max=300,
    raise_on_status=False,
)
_NOT_THE_EXPECTED_JSON = (AttributeError, LookupError, TypeError, ValueError)


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class ChatServer:
    def __init__(self, address: str, model: str, requests_at_once: int) -> None:
        url = _checked_address(address)
        self._endpoint = url.url.rstrip("/") + "/chat/completions"
        self._name = f"the server at {url.netloc}"
        self._model = model
        self._requests_at_once = requests_at_once
        self._key = _checked_key()
        self._http = urllib3.PoolManager(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            maxsize=requests_at_once,
            retries=_RETRY,
            timeout=_TIMEOUT,
        )

    def reply_to(self, chats: Sequence[Sequence[Message]]) -> list[str]:
        """The model's reply to each chat. The first failure cancels those not yet sent."""
        with waiting(f"Asking {self._name}"), ThreadPoolExecutor(self._requests_at_once) as pool:
            return list(pool.map(self._reply, chats))

    def _reply(self, chat: Sequence[Message]) -> str:
        response = self._post(chat)
        if response.status != 200:
            raise self._failure(f"answered {response.status}", _explanation(response))
        try:
            choice = response.json()["choices"][0]
            text = (choice["message"].get("content") or "").strip()
        except _NOT_THE_EXPECTED_JSON:
            raise self._failure("sent no chat completion", "check server_url") from None
        if not text and choice.get("finish_reason") == "length":
            raise self._failure("ran out of tokens before its reply", "turn its reasoning off")
        return self._without_key(text)

    def _post(self, chat: Sequence[Message]) -> urllib3.BaseHTTPResponse:
        body = {
            "model": self._model,
            "messages": chat,
            "temperature": 0,
            "max_tokens": _MAX_REPLY_TOKENS,
        }
        try:
            # A redirect would take the narration to a server that the user did not name.
            return self._http.request("POST", self._endpoint, json=body, redirect=False)
        except HTTPError as error:
            reason = error.reason if isinstance(error, MaxRetryError) else error
            raise self._failure("does not answer", str(reason)) from None

    def _failure(self, event: str, detail: str) -> ModelError:
        # Shortening comes last, or it could leave half of a key.
        detail = " ".join(self._without_key(detail).split())[:_MAX_QUOTED_CHARACTERS]
        return ModelError(f"{self._name} {event}: {detail}")

    def _without_key(self, text: str) -> str:
        # A placeholder such as "x" is also a part of ordinary words.
        edge = r"\b" if self._key.isalnum() and len(self._key) < 8 else ""
        return re.sub(edge + re.escape(self._key) + edge, "[key]", text) if self._key else text


def _explanation(response: urllib3.BaseHTTPResponse) -> str:
    if response.status in (401, 403):  # these tend to quote a part of the key
        return f"check the key in {KEY_VARIABLE}"
    if response.get_redirect_location():
        return "redirects are not followed, so give the final address as server_url"
    try:
        body = response.json()
        error = body.get("error", body)
        return error if isinstance(error, str) else str(error["message"])
    except _NOT_THE_EXPECTED_JSON:
        return "it gave no reason; check server_url and question_model"


def _checked_address(address: str) -> urllib3.util.Url:
    """No message here repeats the address, which may hold a password."""
    try:
        url = urllib3.util.parse_url(address)
    except LocationParseError:
        url = urllib3.util.Url()
    if url.scheme not in ("http", "https") or not url.host:
        raise UsageError(
            "the server generator needs server_url: an address such as http://localhost:8080/v1"
        )
    if any(mark in address for mark in "@?#"):
        raise UsageError(
            f"server_url takes no user, password, query or fragment: put a key in {KEY_VARIABLE}"
        )
    return url


def _checked_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    # Otherwise the HTTP client would refuse the header, and quote it.
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{KEY_VARIABLE} must be one line of printable ASCII")
    return key


chat_server = loaded_once(ChatServer)
