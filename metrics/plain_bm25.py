"""The baseline of every benchmark: tantivy's BM25 with its default tokenizer, and nothing else."""

from collections.abc import Sequence

import tantivy
from tantivy import Document, Index, Occur, Query

_SCHEMA = tantivy.SchemaBuilder().add_integer_field("row", fast=True).add_text_field("text").build()
_words = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.lowercase())
    .build()
    .analyze
)


class PlainBm25:
    def __init__(self, texts: Sequence[str]) -> None:
        index = Index(_SCHEMA)
        writer = index.writer(num_threads=1)
        for row, text in enumerate(texts):
            writer.add_document(Document.from_dict({"row": row, "text": text}, _SCHEMA))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def search(self, query: str, limit: int) -> list[int]:
        """Returns the row numbers of the best matching texts."""
        words = sorted(set(_words(query)))
        any_word = [(Occur.Should, Query.term_query(_SCHEMA, "text", word)) for word in words]
        hits = self._searcher.search(Query.boolean_query(any_word), limit).hits
        return self._searcher.fast_field_values("row", [address for _, address in hits])
