"""Administrators manage accounts, and can close any link. They see no one's results or tables."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest

from evoweb.accounts.models import ApiToken, Invitation, SignInLink
from evoweb.datasets.models import Dataset
from evoweb.experiments import deleting
from evoweb.experiments.models import Experiment
from evoweb.jobs.models import Allowance
from evoweb.sharing.models import ComparisonLink, Link

admin.site.unregister([User, Group])

RIGHTS = {"is_active": True, "is_staff": True, "is_superuser": True}  # all that these pages need
LAST = "The site would have no administrator. First give another account all three rights."


def include_every_administrator(users: Iterable[User]) -> bool:
    return not User.objects.filter(**RIGHTS).exclude(pk__in=[user.pk for user in users]).exists()


class AccountForm(UserChangeForm):
    def clean(self) -> None:
        super().clean()
        keeps_rights = all(self.cleaned_data.get(right) for right in RIGHTS)
        if not keeps_rights and include_every_administrator([self.instance]):
            raise ValidationError(LAST)


class AllowanceInline(admin.StackedInline):
    model = Allowance


@admin.register(User)
class Accounts(UserAdmin):
    form = AccountForm
    list_display = ["username", "is_active", "is_staff", "date_joined", "last_login"]
    list_filter = ["is_active", "is_staff"]
    fieldsets = [
        (None, {"fields": ["username", "password", "email"]}),
        ("Rights", {"fields": list(RIGHTS)}),
    ]
    inlines = [AllowanceInline]
    actions = ["sign_in_links"]

    @admin.action(description="Make a sign-in link for each", permissions=["change"])
    def sign_in_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users.filter(is_active=True):
            link = request.build_absolute_uri(SignInLink.issue(user))
            self.message_user(request, f"For {user}, once and within a day: {link}")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts only: Django's own list would load every stored generation."""
        counts = {
            "accounts": len(objs),
            "experiments": Experiment.objects.filter(owner__in=objs).count(),
            "tables": Dataset.objects.filter(owner__in=objs).newest_versions().count(),
        }
        protected = [LAST] if include_every_administrator(objs) else []
        return [str(user) for user in objs], counts, set(), protected

    def delete_model(self, request: HttpRequest, user: User) -> None:
        deleting.delete_account(user)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            self.delete_model(request, user)


class Revocable(admin.ModelAdmin):
    """Listed and deleted here, but made only by their owners."""

    list_display_links = None

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.list_display

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


admin.site.register(ApiToken, Revocable, list_display=["owner", "hint", "created"])
admin.site.register(Invitation, Revocable, list_display=["owner", "places", "created"])
admin.site.register(
    Link,
    Revocable,
    list_display=["experiment", "in_gallery", "with_table", "created"],
    list_filter=["in_gallery"],
    search_fields=["experiment__name", "experiment__owner__username"],
)
admin.site.register(
    ComparisonLink, Revocable, list_display=["owner", "created"], search_fields=["owner__username"]
)
