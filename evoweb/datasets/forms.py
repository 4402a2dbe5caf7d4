import re
from typing import Any

from django import forms

from engine.data.options import ROW_RANGE, SEPARATORS, ReadOptions

AUTOMATIC = [("", "Automatic")]
TYPES = {"number": "Number", "category": "Category", "ignore": "Set aside"}


def _choice(*choices: tuple[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[*AUTOMATIC, *choices], required=False)


class RowsField(forms.CharField):
    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(label=label, help_text=help_text, required=False)

    def clean(self, value: Any) -> list[str]:
        spans = re.findall(r"[^,;\s]+", re.sub(r" ?[-–] ?", "-", super().clean(value)))
        if not all(re.fullmatch(ROW_RANGE, span) for span in spans):
            raise forms.ValidationError("Write row numbers, such as 7, 10-20.")
        return spans


class LayoutForm(forms.Form):
    """How the file is laid out. A blank field leaves the matter to the reader."""

    sheet = forms.CharField(required=False, strip=False)
    header = forms.IntegerField(label="Header line", required=False, min_value=0, max_value=100)
    separator = _choice(*((name, name.capitalize()) for name in SEPARATORS))
    decimal = _choice(("point", "Point: 1,234.5"), ("comma", "Comma: 1.234,5"))
    dates = _choice(("day_first", "Day first"), ("month_first", "Month first"))
    labels = _choice(
        ("keep", "Keep apart"),
        ("merge", "Merge in the target"),
        ("merge_all", "Merge in every column"),
    )
    encoding = forms.CharField(required=False, max_length=40)
    skip = RowsField("Rows to leave out", "By their numbers in the file, such as 7, 10-20.")
    keep = RowsField("Rows to keep", "Those that were wrongly taken for totals or notes.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        for name in self.fields.keys() & LayoutForm.base_fields & ReadOptions.model_fields.keys():
            self.fields[name].help_text = ReadOptions.model_fields[name].description or ""
            self.fields[name].widget.attrs["placeholder"] = "Automatic"
        rows = self.initial.get("rows", {})
        for choice in "skip", "keep":
            self.initial[choice] = ", ".join(span for span in rows if rows[span] == choice)

    def layout_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in LayoutForm.base_fields if name in self.fields]

    def layout(self) -> dict[str, Any]:
        given = {field.name: self.cleaned_data[field.name] for field in self.layout_fields()}
        rows = {span: choice for choice in ("keep", "skip") for span in given.pop(choice)}
        return {name: None if v == "" else v for name, v in given.items()} | {"rows": rows}


class OptionsForm(LayoutForm):
    """For a file whose columns are not known yet."""

    target = forms.CharField(required=False, help_text="Blank: the last column.")

    def options(self) -> dict[str, Any]:
        return self.layout() | {"target": self.cleaned_data["target"] or None}


class UploadForm(OptionsForm):
    file = forms.FileField(allow_empty_file=True)


class RowsForm(LayoutForm):
    """A file to predict for."""

    file = forms.FileField(allow_empty_file=True)
    dates = labels = None  # type: ignore[assignment]


class ReadingForm(LayoutForm):
    """The preview's controls. Columns go by position, since a name may hold any character."""

    target = forms.TypedChoiceField(coerce=int)
    task = _choice(("classification", "Classification"), ("regression", "Regression"))

    def __init__(
        self, data: Any, options: dict[str, Any], preview: dict[str, Any], shown: range
    ) -> None:
        self.columns, found = preview["columns"], preview["layout"]
        target = [column["role"] for column in self.columns].index("target")
        super().__init__(data, initial=options | {"target": target})
        names = [(index, column["name"]) for index, column in enumerate(self.columns)]
        self.fields["target"] = forms.TypedChoiceField(coerce=int, choices=names)
        self.fields["restore"] = forms.MultipleChoiceField(
            choices=[(row["line"], "") for row in preview.get("left_out", ())], required=False
        )
        self._fit_to_file(found)
        for index in shown:
            column = self.columns[index]
            if index != target:
                self.fields[f"type_{index}"] = forms.ChoiceField(
                    choices=TYPES,
                    required=False,
                    initial="ignore" if column["reason"] else column["type"],
                    widget=forms.Select({"aria-label": f"Type of {column['name']}"}),
                )

    def _fit_to_file(self, found: dict[str, Any]) -> None:
        for name in ("sheet", "header", "separator", "encoding"):
            if name not in found:
                del self.fields[name]
            else:
                self.fields[name].widget.attrs["placeholder"] = f"Automatic: {found[name]}"
        if "sheets" in found:
            self.fields["sheet"] = forms.ChoiceField(choices=[(s, s) for s in found["sheets"]])
            self.initial["sheet"] = found["sheet"]

    def changes(self) -> dict[str, Any]:
        changed = self.changed_data
        changes = {name: value for name, value in self.layout().items() if name in changed}
        if {"skip", "keep", "restore"}.intersection(changed):
            restored = dict.fromkeys(self.cleaned_data["restore"], "keep")
            changes["rows"] = self.layout()["rows"] | restored
        if "target" in changed:
            changes["target"] = self.columns[self.cleaned_data["target"]]["name"]
        if "task" in changed:
            changes["task"] = self.cleaned_data["task"] or None
        changes["types"] = {
            self.columns[int(name.removeprefix("type_"))]["name"]: self.cleaned_data[name]
            for name in changed
            if name.startswith("type_") and self.cleaned_data[name]
        }
        return changes
