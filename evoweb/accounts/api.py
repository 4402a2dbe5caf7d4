"""/api/account"""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema, Status
from ninja.errors import HttpError
from pydantic import Field, StrictInt

from evoweb.access import owned
from evoweb.accounts.models import MAX_INVITED, ApiToken, Invitation, digest
from evoweb.api.schemas import Request

router = Router(tags=["account"])


class AccountOut(Schema):
    username: str
    is_staff: bool


class TokenOut(Schema):
    id: int
    hint: str = Field(description="Its last characters.")
    created: datetime


class NewTokenOut(TokenOut):
    token: str = Field(description="Only its hash is stored, so it is not shown again.")


class InvitationIn(Request):
    places: StrictInt = Field(1, ge=1, le=MAX_INVITED, description="How many may join with it.")


class InvitationOut(Schema):
    id: int
    places: int = Field(description="Those that are left.")
    expires: datetime


class NewInvitationOut(InvitationOut):
    url: str


@router.get("", response=AccountOut)
def get_account(request: HttpRequest) -> Any:
    return request.user


@router.get("/tokens", response=list[TokenOut])
def list_tokens(request: HttpRequest) -> Any:
    return ApiToken.objects.filter(owner=request.user.pk).order_by("-created")


@router.post("/tokens", response={201: NewTokenOut})
def create_token(request: Any) -> Any:
    secret = ApiToken.issue(request.user)
    return Status(201, vars(ApiToken.objects.get(digest=digest(secret))) | {"token": secret})


@router.delete("/tokens/{id}", response={204: None})
def revoke_token(request: HttpRequest, id: str) -> Any:
    owned(request, ApiToken, id).delete()
    return Status(204, None)


@router.get("/invitations", response=list[InvitationOut])
def list_invitations(request: HttpRequest) -> Any:
    return Invitation.unspent().filter(owner=request.user.pk).order_by("-created")


@router.post("/invitations", response={201: NewInvitationOut})
def invite(request: Any, body: InvitationIn) -> Any:
    """For administrators. The link works for a week, and is not shown again."""
    if not request.user.is_staff:
        raise HttpError(403, "Only an administrator can invite.")
    path = Invitation.issue(request.user, body.places)
    made = Invitation.open(path.rpartition("/")[2]).get()
    url = request.build_absolute_uri(path)
    return Status(201, vars(made) | {"expires": made.expires, "url": url})


@router.delete("/invitations/{id}", response={204: None})
def revoke_invitation(request: HttpRequest, id: str) -> Any:
    owned(request, Invitation, id).delete()
    return Status(204, None)
