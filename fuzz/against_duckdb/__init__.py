"""Holds the SQL engine against DuckDB, on seeded random queries and synthetic tables."""
