"""The three pretrained models of the embedded reader. They give scores, and know nothing of a chat."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from whyso.apps.chat.extraction import ExtractorError

ENTAILMENT, ANSWERING, EMBEDDING = "ForSequenceClassification", "ForQuestionAnswering", ""
USUAL_MODELS = {
    ENTAILMENT: "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    ANSWERING: "deepset/tinyroberta-squad2",
    EMBEDDING: "sentence-transformers/all-MiniLM-L6-v2",
}
MOST_TOKENS, LONGEST_ANSWER, MOST_KEPT, BATCH = 256, 12, 10_000, 16
library: Any = transformers


class Verdict(NamedTuple):
    """The log-odds that a premise entails a claim, and that it contradicts it, each against neither."""

    entailed: float
    contradicted: float


class Span(NamedTuple):
    start: int
    end: int
    share: float
    """The probability that it is the answer."""


class Models:
    def __init__(self, names: Sequence[str] = ()) -> None:
        """Each name, of a folder or on the Hugging Face hub, replaces the usual model of its kind."""
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        chosen = USUAL_MODELS | {_kind(name): name for name in names}
        self._tokenizers = {kind: _loaded(library.AutoTokenizer, name) for kind, name in chosen.items()}
        # Half precision is twice as fast where the processor has it, and far slower where it is emulated.
        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        self._models = {
            kind: _loaded(getattr(library, f"AutoModel{kind}"), name, dtype=dtype)
            for kind, name in chosen.items()
        }
        labels = {label.casefold(): n for n, label in self._models[ENTAILMENT].config.id2label.items()}
        if not {"entailment", "contradiction", "neutral"} <= set(labels):
            hint = f"name one such as {USUAL_MODELS[ENTAILMENT]}"
            raise ExtractorError(f"{chosen[ENTAILMENT]} is not trained for entailment (NLI)", hint=hint)
        self._columns = [labels["entailment"], labels["contradiction"], labels["neutral"]]
        leave_out_far_positions(self._models[ENTAILMENT])
        self._vectors: dict[str, NDArray[np.float32]] = {}
        self._lock = threading.RLock()

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
        """For each premise and claim."""
        verdicts: dict[tuple[str, str], Verdict] = {}
        # A batch is padded to its longest, so pairs of like length go together.
        ordered = sorted(pairs, key=lambda pair: len("".join(pair)))
        for start in range(0, len(ordered), BATCH):
            batch = ordered[start : start + BATCH]
            rows = self._run(ENTAILMENT, batch)[1].logits[:, self._columns].tolist()
            verdicts |= {pair: Verdict(e - n, c - n) for pair, (e, c, n) in zip(batch, rows, strict=True)}
        return [verdicts[pair] for pair in pairs]

    def similarities(self, passages: Sequence[str], claims: Sequence[str]) -> NDArray[np.float32]:
        """The cosine of each passage with each claim. Claims recur, so their vectors are kept."""
        with self._lock:
            if len(self._vectors) > MOST_KEPT:
                self._vectors.clear()
            if new := [claim for claim in claims if claim not in self._vectors]:
                self._vectors.update(zip(new, self._embedded(new), strict=True))
            return self._embedded(passages) @ np.array([self._vectors[claim] for claim in claims]).T

    def answers(self, question: str, passage: str) -> list[Span]:
        """The likeliest spans, best first. The rest of the probability goes to there being no answer."""
        tokens, output = self._run(ANSWERING, [(question, passage)])
        offsets = np.array(tokens.encodings[0].offsets)
        inside = np.flatnonzero([part == 1 for part in tokens.sequence_ids(0)])
        opening, closing = (each[0].double().numpy() for each in (output.start_logits, output.end_logits))
        lengths = inside[None, :] - inside[:, None]
        first, last = (inside[side] for side in np.nonzero((lengths >= 0) & (lengths < LONGEST_ANSWER)))
        # The first token stands for "no answer".
        odds = np.exp(opening[first] + closing[last] - opening[0] - closing[0])
        return [
            Span(int(offsets[first[n], 0]), int(offsets[last[n], 1]), float(odds[n] / (1 + odds.sum())))
            for n in np.argsort(-odds)[:20]
        ]

    def _embedded(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens, output = self._run(EMBEDDING, list(texts))
        sums = (output.last_hidden_state.float() * tokens["attention_mask"][..., None]).sum(1)
        return np.asarray(torch.nn.functional.normalize(sums))

    def _run(self, kind: str, texts: list[Any]) -> tuple[Any, Any]:
        with self._lock, torch.inference_mode():
            tokens = self._tokenizers[kind](
                texts, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt"
            )
            return tokens, self._models[kind](**tokens)


def leave_out_far_positions(model: Any) -> None:
    """DeBERTa projects 512 relative positions in every layer, though a short text uses only the nearest.

    Leaving out the rest saves a quarter of the time, and changes no result.
    """
    for module in model.modules():
        if hasattr(module, "pos_ebd_size") and module.position_buckets > 0:
            module.register_forward_pre_hook(_near_positions, with_kwargs=True)


def _near_positions(attention: Any, inputs: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    table, length = options["rel_embeddings"], inputs[0].size(1)
    middle = len(table) // 2
    attention.pos_ebd_size = reach = min(length, middle)
    return inputs, options | {"rel_embeddings": table[middle - reach : middle + reach]}


def _kind(name: str) -> str:
    architecture = "".join((_loaded(library.AutoConfig, name).architectures or ())[:1])
    for kind, ending in ((ENTAILMENT, ENTAILMENT), (ANSWERING, ANSWERING), (EMBEDDING, "Model")):
        if architecture.endswith(ending) and "LMHead" not in architecture:
            return kind
    hint = "a chat model needs a server, and --llm-url"
    raise ExtractorError(f"{name} is not for entailment, question answering or embeddings", hint=hint)


def _loaded(kind: Any, name: str, **options: Any) -> Any:
    """A model that has been downloaded is used without asking the network. Its own code is never run."""
    # Left unset, transformers would ask on standard input, where a message of "yes" would consent.
    load = partial(kind.from_pretrained, name, trust_remote_code=False, **options)
    try:
        try:
            return load(local_files_only=True)
        except (OSError, ValueError):
            return load()
    except (OSError, ValueError) as error:
        cause = f"the model {name} cannot be loaded: {str(error).partition(chr(10))[0]}"
        hint = "its first use needs the network; or name a folder with --llm, or a server with --llm-url"
        raise ExtractorError(cause, hint=hint) from None
