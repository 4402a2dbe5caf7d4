from django.urls import path

from evoweb.sharing import comparisons, views

app_name = "sharing"
urlpatterns = [
    path("gallery", views.gallery, name="gallery"),
    path("clone/<str:secret>", views.clone, name="clone"),
    path("links/<int:pk>/revoke", views.revoke, name="revoke"),
    path("compare/share", comparisons.share, name="comparisons"),
    path("compare/links/<int:pk>/revoke", comparisons.revoke, name="revoke_comparison"),
    path("experiments/<uuid:pk>/share", views.share, name="share"),
    path("experiments/<uuid:pk>/report.html", views.report, name="report"),
]
