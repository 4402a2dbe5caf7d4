"""Whether the site can serve, for load balancers and scripts."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse

from evoweb.jobs.models import Worker


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        return JsonResponse({"status": "ok", "workers": Worker.objects.alive().count()})
    except Error:
        return JsonResponse({"status": "the database does not answer"}, status=503)
