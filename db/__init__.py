"""What Postgres holds: tables in the schema `store`, the queries, and the public views."""
