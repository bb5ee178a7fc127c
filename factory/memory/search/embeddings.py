"""Vectors from a local embedding model. A memory has none until it is asked to keep them."""

import sqlite3
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from factory.errors import BadInput
from factory.extras import how_to_install
from factory.memory.search.index import Floats
from factory.memory.store.database import setting

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 192
_ITEMS_PER_TRANSACTION = 256


class Embedder:
    """A sentence encoder in ONNX form: a folder or a Hugging Face name, with `onnx/model.onnx`."""

    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise BadInput(f"vectors need the extra: {how_to_install('embeddings')}") from None
        tokenizer = tokenizers.Tokenizer.from_file(_model_file(model, "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(_model_file(model, "onnx/model.onnx"), options)
        self._inputs = [given.name for given in self._session.get_inputs()]

    def __call__(self, text: str) -> Floats:
        """A text's vector. Texts go in one at a time, so no padding is computed and none sways another."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, {name: given[name] for name in self._inputs})[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


@cache
def embedder(model: str) -> Embedder:
    return Embedder(model)


def model_of(db: sqlite3.Connection) -> str | None:
    return setting(db, "embedding_model")


def refresh(db: sqlite3.Connection, model: str) -> int:
    """Embeds the items that have no vector yet, and says how many. Another model starts afresh."""
    model = str(Path(model).resolve()) if Path(model).is_dir() else model
    embed = embedder(model)
    if model != model_of(db):
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("DELETE FROM vectors")
            db.execute("INSERT OR REPLACE INTO settings VALUES ('embedding_model', ?)", (model,))
    query = """SELECT n, person, text FROM items
        WHERE n > (SELECT coalesce(max(item), 0) FROM vectors) AND length > 0 ORDER BY n LIMIT ?"""
    done = 0
    while rows := db.execute(query, (_ITEMS_PER_TRANSACTION,)).fetchall():
        texts = [f"{person}: {text}" if person else text for _, person, text in rows]
        vectors = [(row[0], embed(t).astype("<f2").tobytes()) for row, t in zip(rows, texts, strict=True)]
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors)
        done += len(rows)
    return done


class Vectors:
    """A reader's copy of the stored vectors."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._model: str | None = None
        self._items: list[int] = []
        self._matrix: Floats = np.zeros((0, 0), np.float32)

    def similarity(self, query: str, size: int) -> Floats | None:
        """The cosine of each item with the query, by item number; None if the memory keeps no vectors."""
        model = model_of(self._db)
        if model is None:
            return None
        wanted = embedder(model)(query.encode(errors="replace").decode())
        if model != self._model:
            self._model, self._items, self._matrix = model, [], np.zeros((0, len(wanted)), np.float32)
        last = self._items[-1] if self._items else 0
        if rows := self._db.execute("SELECT * FROM vectors WHERE item > ? ORDER BY item", (last,)).fetchall():
            self._items += [row[0] for row in rows]
            self._matrix = np.concatenate([self._matrix, _matrix([row[1] for row in rows])])
        cosines = np.zeros(size, np.float32)
        cosines[self._items] = self._matrix @ wanted
        return cosines


def _matrix(blobs: Sequence[bytes]) -> Floats:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


def _model_file(model: str, name: str) -> str:
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise BadInput(f"{model}: holds no {name}")
        return str(Path(model) / name)
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(model, name)
        return cached if isinstance(cached, str) else str(huggingface_hub.hf_hub_download(model, name))
    except Exception as error:  # The hub's client raises many kinds, from several libraries.
        raise BadInput(f"cannot fetch {name} of the embedding model {model!r}: {error}") from None
