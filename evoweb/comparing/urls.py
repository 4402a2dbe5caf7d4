from django.urls import path

from evoweb.comparing import views

urlpatterns = [
    path("compare", views.compare, name="compare"),
    path("compare/figures", views.figures, name="comparison_figures"),
    path("compare/<slug:name>.<slug:form>", views.download, name="comparison_file"),
]
