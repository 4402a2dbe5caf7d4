"""Every route of the site: who may use it, and a request that works for the owner.

`test_access.py` fails for a route that is missing here.
"""

from dataclasses import dataclass, field

PUBLIC = "anyone"
PERSONAL = "any account, for what is its own"
STAFF = "administrators"
OWNER = "the owner of what it names"
READERS = "the owner, and holders of a link"
WITH_TABLE = "the owner, and holders of a link that includes the table"


@dataclass(frozen=True)
class Route:
    who: str
    query: str = ""
    body: dict = field(default_factory=dict)  # "{name}" is filled in; "@name" is a file
    fill: dict = field(default_factory=dict)  # the path's parameters, where they are not ids
    makes: bool = False  # something that belongs to whoever asks


ON_TABLE = {"spec": {"method": "tree"}, "dataset": "{dataset}"}
ROWS = {"rows": [{"dose": 1, "age": 30, "ward": "east", "cost": 2}]}
CHOSEN = "experiment={experiment}"
GA, CIRCUIT = {"pk": "{ga_run}", "id": "{ga_run}"}, {"pk": "{circuit}", "id": "{circuit}"}

ROUTES = {
    "healthz": Route(PUBLIC),
    "plotly.js": Route(PUBLIC),
    "status": Route(STAFF),
    "admin/": Route(STAFF),  # and all below it
    "accounts/": Route(PERSONAL, makes=True),
    "accounts/sign-in/": Route(PUBLIC),
    "accounts/sign-in/<str:secret>": Route(PUBLIC),
    "accounts/sign-out/": Route(PERSONAL, makes=True),
    "accounts/join/": Route(PUBLIC),
    "accounts/join/<str:secret>": Route(PUBLIC),
    "accounts/password/": Route(PERSONAL),
    "accounts/tokens/<int:pk>/revoke/": Route(OWNER, fill={"pk": "{token}"}),
    "accounts/invitations/": Route(STAFF, body={"places": 1}),
    "accounts/invitations/<int:pk>/revoke/": Route(OWNER, fill={"pk": "{invitation}"}),
    "datasets/": Route(PERSONAL),
    "datasets/<uuid:pk>/": Route(OWNER),
    "datasets/<uuid:pk>/delete": Route(OWNER),
    "predictions/runs/<int:pk>/": Route(WITH_TABLE),
    "predictions/runs/<int:pk>/formula": Route(OWNER),
    "predictions/runs/<int:pk>/row": Route(WITH_TABLE),
    "predictions/runs/<int:pk>/file": Route(OWNER, body={"file": "@table"}),
    "predictions/runs/<int:pk>/model.<slug:kind>": Route(WITH_TABLE, fill={"kind": "evoweb"}),
    "predictions/<uuid:pk>.csv": Route(OWNER, fill={"pk": "{prediction}"}),
    "": Route(PERSONAL),
    "new": Route(PERSONAL, "clone={experiment}", {"method": "tree", "dataset": "{dataset}"}),
    "presets/<slug:name>": Route(PERSONAL, fill={"name": "{preset}"}, makes=True),
    "compiling": Route(PERSONAL),
    "queue": Route(PERSONAL),
    "compare": Route(READERS, CHOSEN),
    "compare/figures": Route(READERS, "arm={run}&chart=curves"),
    "compare/<slug:name>.<slug:form>": Route(READERS, CHOSEN, fill={"name": "runs", "form": "csv"}),
    "compare/share": Route(OWNER, CHOSEN),
    "compare/links/<int:pk>/revoke": Route(OWNER, fill={"pk": "{comparison_link}"}),
    "gallery": Route(PUBLIC),
    "clone/<str:secret>": Route(
        PERSONAL, body={"dataset": "{dataset}"}, fill={"secret": "{secret}"}
    ),
    "import": Route(PERSONAL, body={"file": "@bundle", "dataset": "{dataset}"}),
    "links/<int:pk>/revoke": Route(OWNER, fill={"pk": "{link}"}),
    "experiments/<uuid:pk>/": Route(READERS, "run={run}"),
    "experiments/<uuid:pk>/share": Route(OWNER),
    "experiments/<uuid:pk>/report.html": Route(READERS, "table=on"),
    "experiments/<uuid:pk>/bundle.zip": Route(READERS),
    "experiments/<uuid:pk>/reproduction": Route(READERS),
    "experiments/<uuid:pk>/delete": Route(OWNER),
    "experiments/<uuid:pk>/<slug:action>": Route(
        OWNER, body={"name": "x"}, fill={"action": "rename"}
    ),
    "runs/<int:pk>/schemas": Route(OWNER, body={"schema": "1 at 1"}, fill=GA),
    "runs/<int:pk>/figures": Route(READERS, "chart=errors"),
    "runs/<int:pk>/charts/<slug:name>.csv": Route(READERS, fill={"name": "errors"}),
    "runs/<int:pk>/netlist.cir": Route(READERS, fill=CIRCUIT),
    "runs/<int:pk>/replay": Route(OWNER, body={"step": 1}, fill=GA),
    "api/": Route(PUBLIC),
    "api/openapi.json": Route(PUBLIC),
    "api/docs": Route(PUBLIC),
    "api/status": Route(STAFF),
    "api/queue": Route(PERSONAL),
    "api/account": Route(PERSONAL),
    "api/account/tokens": Route(PERSONAL, makes=True),
    "api/account/tokens/<id>": Route(OWNER, fill={"id": "{token}"}),
    "api/account/invitations": Route(PERSONAL, body={"places": 1}),
    "api/account/invitations/<id>": Route(OWNER, fill={"id": "{invitation}"}),
    "api/presets": Route(PERSONAL),
    "api/presets/<name>": Route(PERSONAL, fill={"name": "{preset}"}, makes=True),
    "api/datasets": Route(PERSONAL),
    "api/datasets/<dataset_id>": Route(OWNER, "confirm=true"),
    "api/datasets/<dataset_id>/versions": Route(OWNER, body={"target": "ward"}),
    "api/experiments": Route(PERSONAL, body=ON_TABLE),
    "api/experiments/estimate": Route(PERSONAL, body=ON_TABLE),
    "api/experiments/<id>": Route(READERS, body={"notes": "x"}),
    "api/experiments/<id>/finding": Route(READERS),
    "api/experiments/<id>/pause": Route(OWNER),
    "api/experiments/<id>/resume": Route(OWNER),
    "api/experiments/<id>/cancel": Route(OWNER),
    "api/experiments/<id>/retry": Route(OWNER),
    "api/experiments/<id>/extend": Route(OWNER, body={"more": 1}),
    "api/experiments/<id>/replicates": Route(OWNER, body={"more": 1}),
    "api/experiments/<id>/clone": Route(OWNER),
    "api/experiments/<id>/baseline": Route(OWNER, fill={"id": "{ga}"}),
    "api/experiments/<id>/schemata": Route(
        OWNER, f"schema={'1' * 64}", {"schema": "1" * 64}, {"id": "{ga}"}
    ),
    "api/experiments/<id>/links": Route(OWNER),
    "api/experiments/<id>/report": Route(READERS, "table=true"),
    "api/experiments/<id>/bundle": Route(READERS),
    "api/experiments/<id>/reproduction": Route(READERS, fill={"id": "{imported}"}),
    "api/links/<id>": Route(OWNER, fill={"id": "{link}"}),
    "api/clone/<secret>": Route(
        PERSONAL, body={"dataset": "{dataset}"}, fill={"secret": "{secret}"}
    ),
    "api/gallery": Route(PERSONAL),
    "api/bundles": Route(PERSONAL, body={"file": "@bundle", "dataset": "{dataset}"}),
    "api/comparison-links": Route(PERSONAL, CHOSEN),
    "api/comparison-links/<id>": Route(OWNER, fill={"id": "{comparison_link}"}),
    "api/comparison": Route(READERS, CHOSEN),
    "api/comparison/<name>": Route(READERS, "run={run}", fill={"name": "runs"}),
    "api/runs/<id>": Route(READERS),
    "api/runs/<id>/history": Route(READERS),
    "api/runs/<id>/kept": Route(READERS),
    "api/runs/<id>/netlist": Route(READERS, fill=CIRCUIT),
    "api/runs/<id>/schemata": Route(OWNER, body={"schema": "1" * 64}, fill=GA),
    "api/runs/<id>/generations/<generation>/replay": Route(OWNER, fill=GA | {"generation": "1"}),
    "api/runs/<id>/predict": Route(OWNER, body=ROWS),
    "api/runs/<id>/predict-file": Route(OWNER, body={"file": "@table"}),
    "api/runs/<id>/formula": Route(OWNER, body={"number": None}),
    "api/runs/<id>/model": Route(WITH_TABLE),
    "api/runs/<id>/charts": Route(READERS),
    "api/runs/<id>/charts/<name>": Route(READERS, fill={"name": "errors"}),
}
