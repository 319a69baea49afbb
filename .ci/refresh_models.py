"""Rewrites engine/external/model/known/table.rs from the newest genai-prices and LiteLLM on PyPI.

    python3 .ci/refresh_models.py

Prices come from genai-prices, which also knows announced changes. Windows and bounds on answers come from LiteLLM.
A model whose price the two disagree on is left out, and named.
"""

import importlib
import importlib.metadata
import json
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parent.parent / "engine/external/model/known/table.rs"
# By the maker's name in genai-prices: its name in moot, and the start of its models' names in LiteLLM.
MAKERS = {"anthropic": ("anthropic", ""), "openai": ("openai", ""), "google": ("gemini", "gemini/")}
FAMILIES = {"anthropic": r"claude-", "openai": r"gpt-([4-9]|\d\d)|o\d", "google": r"gemini-\d"}
SPECIALISED = re.compile(
    "audio|tts|image|live|realtime|search|transcribe|vision|cyber|law|healthcare|rosalind|customtools|:"
)
# LiteLLM drops retired models and lags behind new ones. Only these generations count as new.
RECENT = re.compile(r"claude-[a-z]+-[5-9]|gpt-[6-9]|gemini-[4-9]")
# For a model that LiteLLM lacks. It is all that moot asks of any.
USUAL_ANSWER = 32_000

Rates = list[float]


def rates(price: Any, tokens: int) -> Rates:
    """For a call with this many tokens of input: input, output, read from the cache, written to it."""

    def rate(key: str) -> float:
        value = getattr(price, key, None) or price.input_mtok
        if not hasattr(value, "tiers"):
            return float(value)
        return float(([value.base] + [tier.price for tier in value.tiers if tokens > tier.start])[-1])

    return [rate(key) for key in ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")]


def announced(model: Any, today: date) -> Iterator[tuple[date, Any]]:
    for change in model.prices if isinstance(model.prices, list) else []:
        start = getattr(change.constraint, "start_date", None)
        if start and start > today:
            yield start, change.prices


def row(maker: str, name: str, window: int, answer: int, price: Any) -> str:
    text = f'model("{maker}", "{name}", {window:_}, {answer:_}, {rates(price, 0)})'
    for tier in getattr(price.input_mtok, "tiers", [])[-1:]:
        text += f".above({tier.start:_}, {rates(price, tier.start + 1)})"
    return text


def rows(provider: Any, litellm: dict[str, Any], now: datetime) -> Iterator[str]:
    maker, prefix = MAKERS[provider.id]
    for model in provider.models:
        if not re.match(FAMILIES[provider.id], model.id) or SPECIALISED.search(model.id) or model.deprecated:
            continue
        listed = litellm.get(prefix + model.id, {})
        window = listed.get("max_input_tokens", model.context_window)
        if not window or not (listed or RECENT.match(model.id)):
            continue
        price = model.get_prices(now)
        theirs = [listed[key] * 1e6 for key in ("input_cost_per_token", "output_cost_per_token") if key in listed]
        if not all(map(math.isclose, theirs, rates(price, 0))):
            print(f"left out {model.id}: {rates(price, 0)[:2]} in genai-prices, {theirs} in LiteLLM", file=sys.stderr)
            continue
        answer = listed.get("max_output_tokens", USUAL_ANSWER)
        yield row(maker, model.id, window, answer, price)
        for start, later in announced(model, now.date()):
            yield row(maker, model.id, window, answer, later) + f".starting({start.year}, {start.month}, {start.day})"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts", "--target", folder]
        subprocess.run([*install, "genai-prices"], check=True)
        subprocess.run([*install, "--no-deps", "litellm"], check=True)
        sys.path.insert(0, folder)
        providers = importlib.import_module("genai_prices.data").providers
        litellm = json.loads(Path(folder, "litellm/model_prices_and_context_window_backup.json").read_bytes())
        now = datetime.now(UTC)
        lines = [f"    {line},\n" for it in providers if it.id in MAKERS for line in rows(it, litellm, now)]
        version = importlib.metadata.version
        TABLE.write_text(
            f"//! Written by .ci/refresh_models.py on {now.date()}, from genai-prices {version('genai-prices')} and "
            f"LiteLLM {version('litellm')}.\n\nuse super::row::{{KnownModel, model}};\n\n"
            f"#[rustfmt::skip]\npub const KNOWN: &[KnownModel] = &[\n{''.join(lines)}];\n"
        )


if __name__ == "__main__":
    main()
