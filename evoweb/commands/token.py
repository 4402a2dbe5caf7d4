"""evoweb token"""

from evoweb.accounts.models import ApiToken
from evoweb.commands.site import account, migrate


def main(user: str | None) -> None:
    migrate()
    print(ApiToken.issue(account(user)))
