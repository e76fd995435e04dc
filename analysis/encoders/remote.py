"""Gets embeddings from any server that has OpenAI's `/embeddings` route."""

from collections.abc import Sequence

from openai import APIStatusError, OpenAI

BATCH = 32
TIMEOUT, URGENT_TIMEOUT = 120, 3  # seconds
REFUSALS = (400, 403, 413, 422, 500)  # llama.cpp answers 500 for a text that is too long.
SHORTEST = 100  # A refused text is cut down to no fewer characters.
HARMLESS = "Hello."

Row = list[float]


class RemoteEncoder:
    """Finds by trial how many texts a server takes at once, and how much of each."""

    def __init__(self, name: str, url: str, key: str) -> None:
        # A job that fails is tried again as a whole, and a query does not wait for that.
        self.name, self.client = name, OpenAI(base_url=url, api_key=key or "none", max_retries=0)
        self.batch = BATCH

    def __call__(self, texts: Sequence[str], *, is_urgent: bool) -> list[Row]:
        """Return a vector for each text, which is all zeros if a working server refuses it."""
        rows, timeout = list[Row](), URGENT_TIMEOUT if is_urgent else TIMEOUT
        while some := texts[len(rows) : len(rows) + self.batch]:
            rows += self._accepted(some, timeout) or self._after_refusal(some, timeout)
        return rows

    def _after_refusal(self, texts: Sequence[str], timeout: float) -> Sequence[Row]:
        """Return rows for these texts, or none if they are to be sent again in smaller batches."""
        if len(texts) > 1 and self._accepted([HARMLESS] * len(texts), timeout) is None:
            self._ask([HARMLESS], timeout)  # This raises if the server takes nothing at all.
            self.batch = len(texts) // 2
            return []
        return [self._shortened(text, timeout) for text in texts]

    def _shortened(self, text: str, timeout: float) -> Row:
        while (rows := self._accepted([text], timeout)) is None and len(text) > SHORTEST:
            text = text[: len(text) // 2]
        return rows[0] if rows else [0.0] * len(self._ask([HARMLESS], timeout)[0])

    def _accepted(self, texts: Sequence[str], timeout: float) -> Sequence[Row] | None:
        try:
            return self._ask(texts, timeout)
        except APIStatusError as error:
            if error.status_code in REFUSALS:
                return None
            raise

    def _ask(self, texts: Sequence[str], timeout: float) -> list[Row]:
        answer = self.client.embeddings.create(
            model=self.name,
            input=list(texts),
            encoding_format="float",  # Some servers do not know the default, base64.
            timeout=timeout,
        )
        if len(answer.data) != len(texts) or not all(any(row.embedding) for row in answer.data):
            raise ValueError("These are no vectors of the texts.")
        # Gemini leaves out an index of 0.
        return [row.embedding for row in sorted(answer.data, key=lambda row: row.index or 0)]
