from django.contrib.auth.views import LogoutView
from django.urls import path

from evoweb.accounts import views

app_name = "accounts"
urlpatterns = [
    path("", views.account, name="account"),
    path("sign-in/", views.SignIn.as_view(), name="sign_in"),
    path("sign-in/<str:secret>", views.use_link, name="use_link"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("join/", views.join, name="join"),
    path("join/<str:secret>", views.join, name="join"),
    path("password/", views.set_password, name="set_password"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
    path("invitations/", views.invite, name="invite"),
    path("invitations/<int:pk>/revoke/", views.revoke_invitation, name="revoke_invitation"),
]
