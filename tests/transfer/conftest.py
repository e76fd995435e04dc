import pytest

from core import jobs
from tests.tale import Tale
from tests.transfer.files import encoded
from worlds.models import World


def upload(api, data, query="world=vale", status=201):
    response = api.client.post(f"/api/imports?{query}", encoded(data), "application/octet-stream")
    assert response.status_code == status, response.content
    return response.json()


def bring(api, data, world="vale", **choices):
    """Returns the import as it ends."""
    address = f"/imports/{upload(api, data, f'world={world}&preview=true')['id']}"
    api.patch(address, choices)
    api.post(f"{address}/start", status=200)
    jobs.run_queued()
    return api.get(address)


def tale_of(api, slug):
    """An imported world, to be asked in the words of a test."""
    found = Tale.__new__(Tale)
    found.api, found.slug = api, slug
    found.id = str(World.objects.get(owner=api.user, slug=slug).pk)
    return found


def download(api, path):
    response = api.client.get(f"/api{path}")
    assert response.status_code == 200
    return b"".join(response.streaming_content)


@pytest.fixture(autouse=True)
def _own_uploads(settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path
