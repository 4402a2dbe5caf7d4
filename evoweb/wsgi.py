"""The site, for any WSGI server."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evoweb.settings")
django.setup(set_prefix=False)

from evoweb.offloading.handler import OffloadingHandler  # noqa: E402 (it needs the models)

application = OffloadingHandler()
