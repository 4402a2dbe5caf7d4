"""Tables stored by 0.1.0 learn from their previews which columns cannot group or order a split."""

from typing import Any

from django.db import migrations

MAX_FOLDS = 100


def fill(apps: Any, schema_editor: Any) -> None:
    datasets, contents = (apps.get_model("datasets", name) for name in ("Dataset", "Contents"))
    for pk in list(contents.objects.values_list("pk", flat=True)):
        columns = contents.objects.values_list("preview", flat=True).get(pk=pk)["columns"]
        counts = {each["name"]: each["distinct"] + bool(each["missing"]) for each in columns}
        found = {
            "few_values": {name: count for name, count in counts.items() if count <= MAX_FOLDS},
            "unordered": [each["name"] for each in columns if each["missing"]],
        }
        own = datasets.objects.filter(pk=pk)
        own.update(outline_json=own.values_list("outline_json", flat=True).get() | found)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0003_answered_questions")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
