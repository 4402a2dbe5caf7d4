from django.urls import path

from evoweb.datasets import views

app_name = "datasets"
urlpatterns = [
    path("", views.dataset_list, name="list"),
    path("<uuid:pk>/", views.preview, name="preview"),
    path("<uuid:pk>/delete", views.delete, name="delete"),
]
