"""Signing in and joining, and the Account page."""

import time
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import IntegrityError, transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from evoweb.access import owned
from evoweb.accounts import forms
from evoweb.accounts.models import ApiToken, Invitation, SignInLink
from evoweb.sharing.models import Link

RESET_SECONDS = 3600  # for this long after a sign-in link, a new password needs no old one
LINKS_LISTED = 200


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = forms.SignInForm
    redirect_authenticated_user = True

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "HX-Request" in request.headers:  # a live page lost its session: leave it whole
            return HttpResponseClientRefresh()
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(open_sign_up=settings.OPEN_SIGN_UP, **kwargs)

    def form_invalid(self, form: Any) -> HttpResponse:
        status = 429 if form.has_error(NON_FIELD_ERRORS, "throttled") else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)


@login_not_required
@never_cache
@require_GET  # a preview's HEAD must not use the link up
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := SignInLink.redeem(secret):
        login(request, user)
        request.session["linked"] = time.time()
    if request.user.is_authenticated:
        return redirect("/")
    context = {"spent": True, "form": forms.SignInForm(request)}
    return render(request, "accounts/sign_in.html", context, status=403)


@login_not_required
@never_cache
@sensitive_post_parameters()
def join(request: HttpRequest, secret: str = "") -> HttpResponse:
    if request.user.is_authenticated:
        messages.info(request, "You have an account already. Sign out first to make another.")
        return redirect("accounts:account")
    if not (Invitation.open(secret).exists() if secret else settings.OPEN_SIGN_UP):
        return render(request, "accounts/join.html", {"invited": secret}, status=403)
    form = forms.JoinForm(request.POST if request.method == "POST" else None)
    if form.is_valid() and (user := _admit(form, secret)):
        login(request, user)
        return redirect("/")
    return render(request, "accounts/join.html", {"form": form})


def _admit(form: forms.JoinForm, secret: str) -> User | None:
    user = form.save(commit=False)  # hashing is slow, so it comes before the write lock
    try:
        with transaction.atomic():
            if secret and not Invitation.take_place(secret):
                form.add_error(None, "Someone has just taken this invitation's last place.")
                return None
            user.save()
    except IntegrityError:
        form.add_error("username", "Someone has just taken this name.")
        return None
    return user


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _show_once(request, "API token", ApiToken.issue(_user(request)))
    return _account_page(request)


@require_POST
@never_cache
@sensitive_post_parameters()
def set_password(request: HttpRequest) -> HttpResponse:
    form = _password_form(request, request.POST)
    if not form.is_valid():
        return _account_page(request, password_form=form)
    update_session_auth_hash(request, form.save())
    request.session.pop("linked", None)
    messages.success(request, "The password is set, and your other browsers are signed out.")
    return redirect("accounts:account")


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    owned(request, ApiToken, pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("accounts:account")


@require_POST
@never_cache
def invite(request: HttpRequest) -> HttpResponse:
    if not _user(request).is_staff:
        raise Http404("Only an administrator can invite.")
    form = forms.InvitationForm(request.POST)
    if not form.is_valid():
        return _account_page(request, invitation_form=form)
    path = Invitation.issue(_user(request), form.cleaned_data["places"])
    return _show_once(request, "invitation", request.build_absolute_uri(path))


@require_POST
def revoke_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    owned(request, Invitation, pk).delete()
    messages.success(request, "The invitation is revoked.")
    return redirect("accounts:account")


def _show_once(request: HttpRequest, what: str, secret: str) -> HttpResponse:
    """After a redirect, so that reloading makes no other. Messages wait in a cookie."""
    messages.success(request, f"Copy the new {what} now: it will not be shown again.")
    messages.success(request, secret, extra_tags="secret")
    return redirect("accounts:account")


def _account_page(request: HttpRequest, **news: Any) -> HttpResponse:
    user = _user(request)
    links = Link.objects.filter(experiment__owner=user).select_related("experiment")
    context = {
        "tokens": ApiToken.objects.filter(owner=user).order_by("-created"),
        "invitations": Invitation.unspent().filter(owner=user).order_by("-created"),
        "links": links.defer("experiment__spec", "experiment__notes")[:LINKS_LISTED],
        "password_form": _password_form(request),
        "invitation_form": forms.InvitationForm(),
    }
    return render(request, "accounts/account.html", context | news)


def _password_form(request: HttpRequest, data: Any = None) -> forms.NewPasswordForm:
    just_linked = time.time() - request.session.get("linked", 0) < RESET_SECONDS
    needs_old = _user(request).has_usable_password() and not just_linked
    return (forms.ChangePasswordForm if needs_old else forms.NewPasswordForm)(request, data)


def _user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user
