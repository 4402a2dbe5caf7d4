from django.contrib.auth.views import LogoutView
from django.urls import path

from evoweb.accounts import views

app_name = "accounts"
urlpatterns = [
    path("", views.account, name="account"),
    path("sign-in/", views.sign_in, name="sign_in"),
    path("sign-in/<str:secret>", views.use_link, name="use_link"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
]
