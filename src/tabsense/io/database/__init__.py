"""DuckDB, SQLite and PostgreSQL: a table or a query as Arrow batches, and batches as a table."""
