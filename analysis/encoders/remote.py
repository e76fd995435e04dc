"""Gets embeddings from any server that has OpenAI's `/embeddings` route."""

from collections.abc import Sequence

from openai import OpenAI

BATCH = 32
TIMEOUT, URGENT_TIMEOUT = 120, 3  # seconds


class RemoteEncoder:
    def __init__(self, name: str, url: str, key: str) -> None:
        # A job that fails is tried again as a whole, and a query does not wait for that.
        self.name, self.client = name, OpenAI(base_url=url, api_key=key or "none", max_retries=0)

    def __call__(self, texts: Sequence[str], *, is_urgent: bool) -> list[list[float]]:
        vectors = []
        for start in range(0, len(texts), BATCH):
            answer = self.client.embeddings.create(
                model=self.name,
                input=list(texts[start : start + BATCH]),
                encoding_format="float",  # Some servers do not know the default, base64.
                timeout=URGENT_TIMEOUT if is_urgent else TIMEOUT,
            )
            vectors += [row.embedding for row in sorted(answer.data, key=lambda row: row.index)]
        return vectors
