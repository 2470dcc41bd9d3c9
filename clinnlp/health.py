"""The readiness check."""

from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse

from clinnlp.accounts.access import public


@public
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("The database can't be reached.\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")
