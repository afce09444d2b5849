"""The corpora, and the sets that are made from them. Nothing here imports pynoise."""
