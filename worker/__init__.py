"""The Celery app and its tasks: load, call `artpose`, store."""
