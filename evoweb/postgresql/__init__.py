"""The database backend for PostgreSQL, directly or through a pooler such as PgBouncer."""
