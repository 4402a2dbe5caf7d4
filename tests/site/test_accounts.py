import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from evoweb.accounts.models import ApiToken, Guess, Invitation, SignInLink
from evoweb.commands.site import account
from evoweb.datasets.models import Upload
from evoweb.experiments import actions
from evoweb.experiments.models import Run
from evoweb.sharing.actions import share
from tests.site.markers import marked_table

PASSWORD = "seven quiet herons"
JSON = {"content_type": "application/json"}


@pytest.fixture(autouse=True)
def quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def administrator(owner):
    owner.is_staff = owner.is_superuser = True
    owner.set_password(PASSWORD)
    owner.save()
    return owner


def sign_in(password, name="olive", address="127.0.0.1", **more):
    posted = {"username": name, "password": password, **more}
    return Client(REMOTE_ADDR=address).post("/accounts/sign-in/", posted)


def join(path, name, password=PASSWORD):
    return Client().post(path, {"username": name, "password1": password, "password2": password})


def new_password(client, password, **more):
    posted = {"new_password1": password, "new_password2": password, **more}
    return client.post("/accounts/password/", posted)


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
    [token] = re.findall(r"evoweb_[\w-]{40,}", owner_client.post("/accounts/", follow=True).text)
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


def test_a_password_signs_in_and_leads_only_to_this_site(administrator):
    assert sign_in(PASSWORD, next="/gallery").url == "/gallery"
    assert sign_in(PASSWORD, next="https://elsewhere.test/").url == "/"
    assert "is wrong" in sign_in("guess").text


def test_wrong_passwords_are_throttled_for_a_while(administrator):
    for _ in range(5):
        assert sign_in("guess", "Olive").status_code == sign_in("").status_code == 200
    assert sign_in(PASSWORD).status_code == 429
    assert sign_in(PASSWORD, address="192.0.2.1").status_code == 302
    Guess.objects.update(made=timezone.now() - timedelta(minutes=16))
    assert sign_in(PASSWORD).status_code == 302


def test_guesses_from_many_addresses_are_throttled_too(administrator):
    statuses = [sign_in("guess", address=f"192.0.2.{n}").status_code for n in range(51)]
    assert statuses == [200] * 50 + [429]
    assert Client().get(SignInLink.issue(administrator)).url == "/"


def test_changing_a_password_takes_the_old_one_or_a_fresh_link(administrator, owner_client, client):
    assert new_password(owner_client, "another long one").status_code == 200
    assert new_password(owner_client, "password123", old_password=PASSWORD).status_code == 200
    assert new_password(owner_client, "another long one", old_password=PASSWORD).status_code == 302
    client.get(SignInLink.issue(administrator))
    assert new_password(client, "a third long one").status_code == 302
    assert is_signed_in(client) and not is_signed_in(owner_client)
    assert sign_in("a third long one").status_code == 302


def test_there_is_no_sign_up_unless_the_site_opens_it(db, settings):
    assert join("/accounts/join/", "ada").status_code == 403
    assert join("/accounts/join/made-up", "ada").status_code == 403
    settings.OPEN_SIGN_UP = True
    assert join("/accounts/join/", "ada").status_code == 302
    assert not User.objects.get().is_staff


def test_an_invitation_admits_as_many_as_it_has_places(administrator, owner_client):
    page = owner_client.post("/accounts/invitations/", {"places": 2}, follow=True).text
    [path] = re.findall(r"/accounts/join/[\w-]+", page)
    assert path[-20:] not in str(list(Invitation.objects.values()))
    assert join(path, "OLIVE").status_code == join(path, "ada", "short").status_code == 200
    assert [join(path, name).status_code for name in ("ada", "bo", "cy")] == [302, 302, 403]
    assert sign_in(PASSWORD, "bo").status_code == 302


def test_an_invitation_ends_when_revoked_or_a_week_old(administrator, api, outsider_api):
    assert outsider_api.post("/api/account/invitations", {}, **JSON).status_code == 403
    revoked, old = (api.post("/api/account/invitations", {}, **JSON).json() for _ in range(2))
    api.delete(f"/api/account/invitations/{revoked['id']}")
    assert join(revoked["url"], "ada").status_code == 403
    assert Client().get(old["url"]).status_code == 200
    Invitation.objects.update(created=timezone.now() - timedelta(days=8))
    assert join(old["url"], "ada").status_code == 403


def test_tokens_are_made_and_revoked_through_the_api(api):
    made = api.post("/api/account/tokens").json()
    script = Client(headers={"Authorization": f"Bearer {made['token']}"})
    assert script.get("/api/account").json() == {"username": "olive", "is_staff": False}
    assert made["token"] not in script.get("/api/account/tokens").text
    api.delete(f"/api/account/tokens/{made['id']}")
    assert script.get("/api/account").status_code == 401


def test_the_first_account_administers_the_site(db):
    assert account().is_superuser


def test_an_administrator_lets_someone_back_in(administrator, owner_client, outsider, client):
    posted = {"action": "sign_in_links", "_selected_action": outsider.pk}
    page = owner_client.post("/admin/auth/user/", posted, follow=True).text
    client.get(re.search(r"/accounts/sign-in/[\w-]+", page)[0])
    assert client.get("/api/account").json()["username"] == "oscar"


def test_an_administrator_closes_links_but_cannot_read_them(administrator, owner_client, outsider):
    link = share(actions.create(outsider, {"method": "ga"}))
    for page in ("", f"{link.pk}/change/", f"{link.pk}/delete/"):
        assert link.secret not in owner_client.get(f"/admin/sharing/link/{page}").text
    owner_client.post(f"/admin/sharing/link/{link.pk}/delete/", {"post": "yes"})
    assert owner_client.get(link.get_absolute_url()).status_code == 404


def test_deleting_an_account_removes_its_files(
    administrator, owner_client, outsider, django_capture_on_commit_callbacks
):
    actions.create(outsider, {"method": "tree"}, dataset=marked_table(outsider))
    page = f"/admin/auth/user/{outsider.pk}/delete/"
    assert "Tables: 1" in owner_client.get(page).text
    with django_capture_on_commit_callbacks(execute=True):
        owner_client.post(page, {"post": "yes"})
    assert (User.objects.count(), Upload.objects.count(), Run.objects.count()) == (1, 0, 0)


def test_an_invitation_made_on_the_account_page_works_until_it_is_revoked(administrator):
    client = Client()
    client.force_login(administrator)
    assert client.post("/accounts/invitations/", {"places": 0}).status_code == 200
    assert not Invitation.objects.exists()
    page = client.post("/accounts/invitations/", {"places": 5}, follow=True).text
    [path] = set(re.findall(r"/accounts/join/[\w-]+", page))
    assert client.get(path).url == "/accounts/"  # they have an account already
    assert join(path, "nina").status_code == 302
    client.post(f"/accounts/invitations/{Invitation.objects.get(places=4).pk}/revoke/")
    assert join(path, "noah").status_code == 403


def test_a_live_page_that_has_lost_its_session_is_told_to_reload(db, client):
    assert client.get("/accounts/sign-in/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_a_new_token_is_at_the_top_and_reloading_makes_no_other(owner_client):
    page = owner_client.post("/accounts/", follow=True)
    [token] = re.findall(r"evoweb_[\w-]{40,}", page.text)
    assert page.text.index(token) < page.text.index("<h1>")
    assert page.request["REQUEST_METHOD"] == "GET"
    assert token not in str(dict(owner_client.session))


def test_the_address_of_a_form_leads_to_its_page(administrator, owner_client):
    experiment = actions.create(administrator, {"method": "ga"}).get_absolute_url()
    pages = {
        "/accounts/invitations/": "/accounts/",
        "/accounts/password/": "/accounts/",
        "/accounts/sign-out/": "/accounts/",
        "/accounts/tokens/1/revoke/": "/accounts/",
        f"{experiment}delete": experiment,
        "/presets/deception": "/",
    }
    assert {path: owner_client.get(path).url for path in pages} == pages
    assert is_signed_in(owner_client) and Run.objects.exists()
    assert owner_client.get("/api/experiments/estimate").status_code in (404, 405)


@pytest.mark.parametrize("right", ["is_active", "is_staff", "is_superuser"])
def test_only_the_last_administrator_cannot_step_down(administrator, owner_client, outsider, right):
    rights = {"is_active": True, "is_staff": True, "is_superuser": True}
    posted = {key: "on" for key in rights if key != right} | {"username": "olive"}
    posted |= {"allowance-TOTAL_FORMS": 0, "allowance-INITIAL_FORMS": 0}
    page = f"/admin/auth/user/{administrator.pk}/change/"
    assert "no administrator" in owner_client.post(page, posted).text
    User.objects.filter(pk=outsider.pk).update(**rights)
    owner_client.post(page, posted)
    assert User.objects.get(**rights) == outsider


def test_the_last_administrators_cannot_be_deleted(administrator, owner_client):
    alone = owner_client.post(f"/admin/auth/user/{administrator.pk}/delete/", {"post": "yes"})
    both = [administrator.pk, User.objects.create_superuser("sam").pk]
    posted = {"action": "delete_selected", "_selected_action": both, "post": "yes"}
    assert "no administrator" in alone.text
    assert "no administrator" in owner_client.post("/admin/auth/user/", posted).text
    assert User.objects.count() == 2


def test_signing_out_warns_an_account_without_a_password(owner, owner_client):
    User.objects.update(is_staff=True)
    assert "Sign out anyway?" in owner_client.get("/accounts/").text
    assert "no password" in owner_client.post("/admin/logout/", follow=True).text
    new_password(owner_client, PASSWORD)
    assert "Sign out anyway?" not in owner_client.get("/accounts/").text
    owner_client.post("/admin/logout/")
    assert not is_signed_in(owner_client)
