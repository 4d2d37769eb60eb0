"""Within one case, texts that differ only in letter case are one name. A table must keep that row by row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from whyso.language.model import Knowledge
from whyso.language.values import Instance, Spellings
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN, Column, Form
from whyso.tables.given import keeps_text


def free_texts(batch: Batch, knowledge: Knowledge) -> list[Instance]:
    """The entries that may hold a name which the model does not list."""
    return [
        entry
        for entry, column in batch.columns.items()
        for attribute in [knowledge.attributes[entry.name]]
        if not (attribute.type.values or keeps_text(attribute)) and column.form is Form.CODED
    ]


def spelt_alike(columns: Sequence[tuple[Column, NDArray[np.intp]]], symbols: Spellings) -> list[Column]:
    """Each column comes with the case of each of its rows. In a case, the earliest column's spelling wins."""
    texts = {label for column, _ in columns for label in column.labels if isinstance(label, str)}
    if len(set(map(str.casefold, texts))) == len(texts):
        return [column for column, _ in columns]
    spellings = Counter(map(str.casefold, texts))
    varying = {text for text in texts if spellings[text.casefold()] > 1 and not symbols.matches(text)}
    firsts: dict[tuple[int, str], str] = {}
    respelt = []
    for column, cases in columns:
        labels, codes = list(column.labels), np.broadcast_to(column.data, len(cases)).astype(np.intp)
        varies = np.array([label in varying for label in labels])[codes] & column.where(KNOWN)
        for row in np.flatnonzero(varies).tolist():
            text = str(labels[codes[row]])
            if (first := firsts.setdefault((cases[row], text.casefold()), text)) != text:
                codes[row] = len(labels)
                labels.append(first)
        respelt.append(Column(Form.CODED, codes, column.state, labels))
    return respelt
