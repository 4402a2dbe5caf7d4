from django.urls import path

from evoweb.bundles import views

app_name = "bundles"
urlpatterns = [
    path("import", views.upload, name="import"),
    path("experiments/<uuid:pk>/bundle.zip", views.download, name="download"),
    path("experiments/<uuid:pk>/reproduction", views.verdict, name="verdict"),
]
