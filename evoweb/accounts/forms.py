"""Django's own forms, with a limit on wrong passwords."""

from typing import Any

from django import forms
from django.contrib.auth import forms as auth
from django.contrib.auth.models import User
from django.http import HttpRequest

from evoweb.accounts.models import MAX_INVITED
from evoweb.accounts.throttle import guessing
from evoweb.typed_numbers import read_number

PASSWORD_HELP = "At least 10 characters, and not a common password or your name."


class SignInForm(auth.AuthenticationForm):
    error_messages = auth.AuthenticationForm.error_messages | {
        "invalid_login": "The name or the password is wrong. Capitals count in both."
    }

    def clean(self) -> dict[str, Any]:
        if self.errors:  # no password is checked, so this must not count as a right one
            return self.cleaned_data
        assert self.request is not None
        with guessing(self.request, self.cleaned_data["username"]):
            return super().clean()


class JoinForm(auth.UserCreationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = "Letters, digits and @ . + - _"
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].help_text = ""


class NewPasswordForm(auth.SetPasswordForm):
    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        assert isinstance(request.user, User)
        super().__init__(request.user, data)
        self.request = request
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].help_text = ""


class ChangePasswordForm(NewPasswordForm):
    old_password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    field_order = ["old_password"]

    def clean_old_password(self) -> str:
        with guessing(self.request, self.user.get_username()):
            if not self.user.check_password(self.cleaned_data["old_password"]):
                raise forms.ValidationError("This is not your present password.")
        return self.cleaned_data["old_password"]


class CountField(forms.IntegerField):
    widget = forms.TextInput({"inputmode": "numeric"})  # a number input would drop commas

    def to_python(self, value: Any) -> int | None:
        number = read_number(str(value or ""), is_whole=True)
        return super().to_python(value if number is None else number)


class InvitationForm(forms.Form):
    places = CountField(label="People", min_value=1, max_value=MAX_INVITED, initial=1)
