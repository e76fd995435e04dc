"""How real model servers behave. A profile turns a request into the scripted server's answer."""

import json
from itertools import cycle

from analysis.text.tokens import count_tokens

REPLY = "Good day."
THOUGHT = "The user greets me, so I should greet them."
THINKING_TOKENS = 2500


def answer(asked, content=None, finish="stop", **fields):
    if content is None:
        content = '{"colour": "green"}' if "JSON object" in str(asked["messages"]) else REPLY
    if not asked.get("stream"):
        message = {"role": "assistant", "content": content, **fields}
        return 200, {"choices": [{"message": message, "finish_reason": finish}]}, {}
    deltas = [fields, *({"content": content[n : n + 3]} for n in range(0, len(content), 3))]
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": finish}]
    events = [json.dumps({"choices": [{"index": 0, **choice}]}) for choice in choices]
    return 200, [f"data: {event}\n\n".encode() for event in [*events, "[DONE]"]], {}


def refusal(status, message, **more):
    return status, {"error": {"message": message, **more}}, {}


def roles(asked):
    return [message["role"] for message in asked["messages"]]


def qwen(asked):
    if "system" in roles(asked)[1:]:
        return refusal(500, "Jinja Exception: System message must be at the beginning.")
    return answer(asked)


def mistral(asked):
    turns = roles(asked)[roles(asked)[0] == "system" :]
    if any(role != due for role, due in zip(turns, cycle(["user", "assistant"]), strict=False)):
        return refusal(400, "Conversation roles must alternate user/assistant/user/assistant/...")
    return answer(asked)


def gemma(asked):
    return refusal(400, "System role not supported") if "system" in roles(asked) else mistral(asked)


def openai_reasoning(asked):
    if "max_tokens" in asked:
        said = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        return refusal(400, f"Unsupported parameter: {said}", code="unsupported_parameter")
    for name in {"temperature", "top_p"}.intersection(asked):
        return refusal(400, f"Unsupported value: '{name}' does not support this value.")
    is_cut = asked.get("max_completion_tokens", 10**6) < THINKING_TOKENS
    return answer(asked, "", "length") if is_cut else answer(asked)


def is_cut(asked):
    return asked.get("max_tokens", 10**6) < THINKING_TOKENS


def said(asked):
    return answer(asked | {"stream": False})[1]["choices"][0]["message"]["content"]


def thinks_apart(asked):
    cut = ("", "length") if is_cut(asked) else ()
    return answer(asked, *cut, reasoning_content=THOUGHT)


def thinks_in_tags(asked):
    if is_cut(asked):
        return answer(asked, f"<think>{THOUGHT}", "length")
    return answer(asked, f"<think>{THOUGHT}</think>\n\n{said(asked)}")


def thinks_in_a_small_context(asked):
    if asked.get("max_tokens", 0) > 5000:
        return refusal(400, "This model's maximum context length is 8192 tokens.")
    return thinks_apart(asked | {"max_tokens": 2 * asked.get("max_tokens", 5000)})


def only_closes_its_thinking(asked):
    return answer(asked, f"{THOUGHT}\n</think>\n\n{said(asked)}")


def ollama(asked):
    """The real one silently drops the start of a prompt that is too long."""
    size = sum(count_tokens(message["content"]) + 4 for message in asked["messages"])
    return answer(asked, "Cut." if size + asked.get("max_tokens", 0) > 4096 else None)


def openrouter(flagged):
    def profile(asked):
        if flagged not in str(asked["messages"]):
            return answer(asked, '{"events": []}')
        metadata = {"reasons": ["violence"], "flagged_input": flagged}
        told = 'tiny requires moderation. Your input was flagged for "violence".'
        return refusal(403, told, code=403, metadata=metadata)

    return profile


WORKING = [
    *(qwen, mistral, gemma, openai_reasoning, ollama),
    *(thinks_apart, thinks_in_tags, thinks_in_a_small_context, only_closes_its_thinking),
]
