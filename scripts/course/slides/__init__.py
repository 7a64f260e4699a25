"""The decks: words from lectures/, and figures, tables and numbers from the notebooks."""
