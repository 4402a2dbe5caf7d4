"""All that can be reached through a link. A route that is not listed here cannot."""

from evoweb.sharing.models import AnyLink

COMPARING = {
    "compare",
    "compare/figures",
    "compare/<slug:name>.<slug:form>",
    "api/comparison",
    "api/comparison/<name>",
}
READABLE = COMPARING | {
    "experiments/<uuid:pk>/",
    "experiments/<uuid:pk>/report.html",
    "experiments/<uuid:pk>/bundle.zip",
    "experiments/<uuid:pk>/reproduction",
    "runs/<int:pk>/figures",
    "runs/<int:pk>/charts/<slug:name>.csv",
    "runs/<int:pk>/netlist.cir",
    "api/experiments/<id>",
    "api/experiments/<id>/finding",
    "api/experiments/<id>/report",
    "api/experiments/<id>/bundle",
    "api/experiments/<id>/reproduction",
    "api/runs/<id>",
    "api/runs/<id>/history",
    "api/runs/<id>/kept",
    "api/runs/<id>/netlist",
    "api/runs/<id>/charts",
    "api/runs/<id>/charts/<name>",
}
# A model can give its table away: a nearest-neighbour model is the table.
READABLE_WITH_TABLE = {
    "predictions/runs/<int:pk>/",
    "predictions/runs/<int:pk>/model.<slug:kind>",
    "api/runs/<id>/model",
}
POSTED_WITH_TABLE = {"predictions/runs/<int:pk>/row"}  # one typed row, and nothing is stored


def is_open(link: AnyLink, method: str, route: str) -> bool:
    if link.only_compares and route not in COMPARING:
        return False
    if method in ("GET", "HEAD"):
        return route in READABLE or (link.shows_rows and route in READABLE_WITH_TABLE)
    return method == "POST" and link.shows_rows and route in POSTED_WITH_TABLE
