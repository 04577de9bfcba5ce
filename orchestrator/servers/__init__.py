"""The local Postgres and Valkey, for when no URLs are set."""
