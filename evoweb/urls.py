from django.urls import include, path

from evoweb.api.root import api_urls
from evoweb.health import healthz

urlpatterns = [
    path("healthz", healthz),
    path("api/", api_urls()),
    path("accounts/", include("evoweb.accounts.urls")),
    path("datasets/", include("evoweb.datasets.urls")),
    path("predictions/", include("evoweb.predictions.urls")),
    path("", include("evoweb.experiments.urls")),
]
