"""The Celery application. Its one task is in evoweb.jobs.worker."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evoweb.settings")
# Another project's CELERY_BROKER_URL, CELERY_RESULT_BACKEND and so on would override our settings.
for variable in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[variable]

# Celery's Django fix-up would import every page to check it, and put the current folder first on
# the path, where a user's engine.py would hide ours.
app = Celery("evoweb", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
