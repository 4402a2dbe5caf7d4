"""Workers. The database says what to do; Celery messages only wake them up."""
