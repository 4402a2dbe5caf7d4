"""evoweb link"""

from django.conf import settings

from evoweb.accounts.models import SignInLink
from evoweb.commands.site import ADDRESS_FILE, account, migrate


def main(user: str | None) -> None:
    migrate()
    address = ADDRESS_FILE.read_text() if ADDRESS_FILE.exists() else "http://127.0.0.1:8000"
    print((settings.PUBLIC_URL or address) + SignInLink.issue(account(user)))
