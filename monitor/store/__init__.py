"""The SQLite history. All SQL lives here."""
