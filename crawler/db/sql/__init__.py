"""What makes SQLite and Postgres behave alike."""
