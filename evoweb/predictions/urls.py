from django.urls import path

from evoweb.predictions import views

app_name = "predictions"
urlpatterns = [
    path("runs/<int:pk>/", views.panel, name="panel"),
    path("runs/<int:pk>/formula", views.formula, name="formula"),
    path("runs/<int:pk>/row", views.typed_row, name="row"),
    path("runs/<int:pk>/file", views.uploaded_file, name="file"),
    path("runs/<int:pk>/model.<slug:kind>", views.download_model, name="model"),
    path("<uuid:pk>.csv", views.download_predictions, name="download"),
]
