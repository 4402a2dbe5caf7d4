from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from evoweb.access import owned
from evoweb.accounts.models import ApiToken, SignInLink


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("/")
    if "HX-Request" in request.headers:  # a live page lost its session: leave it whole
        return HttpResponseClientRefresh()
    return render(request, "accounts/sign_in.html")


@login_not_required
@never_cache
@require_GET  # a preview's HEAD must not use the link up
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := SignInLink.redeem(secret):
        login(request, user)
    if request.user.is_authenticated:
        return redirect("/")
    return render(request, "accounts/sign_in.html", {"spent": True}, status=403)


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    new_token = ApiToken.issue(request.user) if request.method == "POST" else None
    tokens = ApiToken.objects.filter(owner=request.user).order_by("-created")
    return render(request, "accounts/account.html", {"tokens": tokens, "new_token": new_token})


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    owned(request, ApiToken, pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("accounts:account")
