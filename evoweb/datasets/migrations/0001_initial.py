import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import evoweb.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("name", models.CharField(max_length=200)),
                ("size", models.PositiveBigIntegerField(help_text="Bytes of the file.")),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("ready", "Ready"), ("needs_choice", "Needs Choice")],
                        default="ready",
                        max_length=16,
                    ),
                ),
                (
                    "options",
                    evoweb.fields.ExactJSONField(
                        default=dict, help_text="What the user chose about reading it."
                    ),
                ),
                ("outline_json", evoweb.fields.ExactJSONField(default=dict)),
                (
                    "question",
                    evoweb.fields.ExactJSONField(
                        default=dict, help_text="What has to be chosen, if anything."
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="datasets",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-created"],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Contents",
            fields=[
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="datasets.dataset",
                    ),
                ),
                ("parquet", models.BinaryField()),
                ("preview", evoweb.fields.ExactJSONField()),
            ],
        ),
        migrations.AddField(
            model_name="dataset",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="versions",
                to="datasets.upload",
            ),
        ),
        migrations.AddConstraint(
            model_name="dataset",
            constraint=models.UniqueConstraint(
                fields=("upload", "version"), name="one_of_a_version"
            ),
        ),
    ]
