import re
from datetime import timedelta

from django.test import Client
from django.utils import timezone

from evoweb.accounts.models import ApiToken, SignInLink


def is_signed_in(client):
    return client.get("/accounts/").status_code == 200


def test_a_link_signs_in_once(owner):
    link, first, second = SignInLink.issue(owner), Client(), Client()
    first.head(link)
    assert first.get(link).url == "/"
    assert b"evoweb link" in second.get(link).content
    assert is_signed_in(first) and not is_signed_in(second)


def test_an_old_link_does_not_work(owner, client):
    link = SignInLink.issue(owner)
    SignInLink.objects.update(created=timezone.now() - timedelta(hours=25))
    assert client.get(link).status_code == 403
    assert not is_signed_in(client)


def test_a_stranger_is_told_how_to_sign_in(db, client):
    assert b"evoweb link" in client.get("/accounts/", follow=True).content


def test_signing_out_ends_the_session(owner_client):
    owner_client.post("/accounts/sign-out/")
    assert not is_signed_in(owner_client)


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(owner_client, outsider_client):
    [token] = re.findall(r"evoweb_[\w-]{40,}", owner_client.post("/accounts/").text)
    script = Client(headers={"Authorization": f"Bearer {token}"})
    assert token not in owner_client.get("/accounts/").text
    assert token[7:20] not in str(list(ApiToken.objects.values()))
    revoke = f"/accounts/tokens/{ApiToken.objects.get().pk}/revoke/"
    assert outsider_client.post(revoke).status_code == 404
    assert script.get("/api/experiments").status_code == 200
    owner_client.post(revoke)
    assert script.get("/api/experiments").status_code == 401


def test_the_site_checks_hosts_and_csrf_and_sets_a_content_security_policy(owner):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner)
    assert browser.get("/healthz", headers={"Host": "elsewhere.test"}).status_code == 400
    assert browser.post("/accounts/").status_code == 403
    assert "default-src 'self'" in browser.get("/accounts/")["Content-Security-Policy"]
