"""Django's admin pages, behind the site's own throttled sign-in."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator


class Site(admin.AdminSite):
    site_header = site_title = "evoweb"
    index_title = "Administration"

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next", "/admin/"))
        if not self.has_permission(request):
            raise Http404("This page is for administrators.")
        return redirect("admin:index")

    def logout(self, request: Any, extra_context: Any = None) -> Any:
        if request.user.has_usable_password():
            return super().logout(request, extra_context)
        messages.warning(
            request, "You have no password to come back with. Set one, or sign out here."
        )
        return redirect("accounts:account")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("accounts:account")
