from django.apps import AppConfig
from django.db.models.signals import post_migrate


class Config(AppConfig):
    name = "evoweb.storage"

    def ready(self) -> None:
        from evoweb.storage.triggers import create_triggers  # needs the models

        post_migrate.connect(create_triggers, sender=self)
