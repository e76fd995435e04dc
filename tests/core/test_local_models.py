import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import hf_hub_download

from analysis.encoders import downloads, progress
from analysis.encoders.catalogue import ENGLISH, LOCAL_MODELS, MULTILINGUAL
from core import embedder, jobs
from core.models import Job
from tests.analysis.tiny_bert import write_model
from tests.tale import Tale
from worldream.operations.doctor import Severity, examine


class Hub(BaseHTTPRequestHandler):
    """Serves the same tiny model under every name."""

    def do_HEAD(self):
        *_, revision, name = self.path.split("/")
        body = (self.server.folder / name).read_bytes()
        self.server.asked.append((self.command, revision, name))
        self.send_response(403 if self.server.is_down else 200)
        self.send_header("X-Repo-Commit", self.server.main if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.server.on_download()
        self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(settings, tmp_path, monkeypatch):
    settings.MODELS_DIR, settings.EMBEDDER = tmp_path / "models", ENGLISH.name
    monkeypatch.setattr(embedder, "_embedders", {})
    folder = write_model(tmp_path / "hub")
    size = sum(file.stat().st_size for file in folder.iterdir())
    for name, model in LOCAL_MODELS.items():
        monkeypatch.setitem(
            LOCAL_MODELS, name, replace(model, weights="model.safetensors", size=size)
        )
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.asked, server.is_down = folder, [], False
        server.main, server.on_download = "a" * 40, lambda: None
        download = partial(hf_hub_download, endpoint=f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(downloads, "hf_hub_download", download)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def download_as_an_earlier_release(hub, settings):
    for file in LOCAL_MODELS[ENGLISH.name].files:
        downloads.hf_hub_download(ENGLISH.name, file, cache_dir=settings.MODELS_DIR)
    hub.asked.clear()


def test_the_reading_model_is_downloaded_only_on_request_and_at_its_pinned_revision(hub):
    assert (embedder.reading_model(), hub.asked) == (None, [])
    model = embedder.reading_model(wait=True)
    assert model(["the heron flew"], is_urgent=True)[0].shape == (24,)
    assert {revision for _, revision, _ in hub.asked} == {ENGLISH.revision}
    assert embedder.reading_model() is model is embedder.current().encoder(download=False)
    assert embedder.state() == "ready"


def test_there_is_no_reading_model_when_models_are_off(hub, settings):
    settings.EMBEDDER = "none"
    embedder.warm_up()
    assert (embedder.reading_model(wait=True), hub.asked) == (None, [])


def test_warming_up_fetches_the_reading_model_beside_another_embedder(hub, settings):
    settings.EMBEDDER = MULTILINGUAL.name
    embedder.warm_up()
    assert embedder.state() == "ready"
    assert embedder.reading_model() not in (None, embedder.current().encoder(download=False))


def test_a_failed_download_is_not_repeated_for_some_minutes(hub, monkeypatch):
    hub.is_down = True
    assert embedder.reading_model(wait=True) is None
    hub.is_down, hub.asked = False, []
    assert (embedder.reading_model(wait=True), hub.asked) == (None, [])
    later = time.monotonic() + embedder.DOWNLOAD_BACKOFF_SECONDS
    monkeypatch.setattr(embedder, "time", type("Clock", (), {"monotonic": lambda: later}))
    assert embedder.reading_model(wait=True)


def test_threads_that_ask_at_once_all_get_the_one_copy(hub, settings):
    downloads.fetch(LOCAL_MODELS[ENGLISH.name], settings.MODELS_DIR)
    with ThreadPoolExecutor(4) as pool:
        (model,) = set(pool.map(lambda _: embedder.reading_model(), range(4)))
    assert model


@pytest.mark.parametrize("is_down", [False, True])
@pytest.mark.parametrize("main", [ENGLISH.revision, "a" * 40])
def test_what_an_earlier_release_downloaded_is_used(hub, settings, main, is_down):
    hub.main = main
    download_as_an_earlier_release(hub, settings)
    hub.is_down = is_down
    assert embedder.current().load(download=True)
    assert {method for method, *_ in hub.asked} == (set() if main == ENGLISH.revision else {"HEAD"})


def test_the_remains_of_a_killed_download_are_removed(hub, settings):
    download_as_an_earlier_release(hub, settings)
    leftover = next(settings.MODELS_DIR.glob("models--*/blobs")) / "abc.123.incomplete"
    leftover.touch()
    embedder.warm_up()
    assert not leftover.exists()


def test_a_download_reports_its_bytes_and_holds_up_no_reader(hub, caplog):
    seen = []
    hub.on_download = lambda: seen.append((progress.running()[0].done, embedder.reading_model()))
    embedder.reading_model(wait=True)
    config, tokens = ((hub.folder / f"{n}.json").stat().st_size for n in ("config", "tokenizer"))
    assert seen == [(0, None), (config, None), (config + tokens, None)]
    assert (progress.running(), f"Downloading {ENGLISH.name}" in caplog.text) == ([], True)


def test_a_broken_file_is_reported_and_fetched_again(hub, settings, pages):
    files = downloads.find(downloaded(settings), settings.MODELS_DIR)
    (files / "tokenizer.json").write_text("{")
    assert (Severity.FAULT, f"The files of {ENGLISH.name} are broken.") in [
        (severity, text.partition(" `")[0]) for severity, text in examine()
    ]
    assert embedder.reading_model(wait=True)(["the heron"], is_urgent=True)[0].shape == (24,)


def downloaded(settings):
    downloads.fetch(model := LOCAL_MODELS[ENGLISH.name], settings.MODELS_DIR)
    return model


def test_a_model_that_cannot_be_had_is_named_and_its_entries_wait_unharmed(hub, api, pages):
    hub.is_down, tale = True, Tale(api, language="de")
    memory = tale.write("Guten Morgen.", "mira")["memories"][0]
    jobs.run_queued()
    tale.move_clock("1210-01-01")
    assert (memory["importance"], tale.texts("mira")) == (5, ["Guten Morgen."])
    assert f"The model {MULTILINGUAL.name} could not be downloaded" in pages.get("/").text
    assert any(text.startswith("Entries wait for a model") for _severity, text in examine())
    assert Job.objects.get(task__endswith="read_simulation").state == Job.State.WAITING


def test_the_api_and_the_pages_show_a_download_while_it_lasts(api, pages):
    with progress.tracked("some/model", 8 * 2**20) as download:
        with downloads._reporting_bar(download, 2**20)(disable=True) as bar:
            bar.update(2**20)
        shown = {"model": "some/model", "done": 2 * 2**20, "total": 8 * 2**20}
        assert api.get("/status")["downloads"] == [shown]
        for address in ("/", "/model-status/"):
            assert "some/model: 2.0\xa0MB of 8.0\xa0MB" in pages.get(address).text
    assert (api.get("/status")["downloads"], pages.get("/model-status/").text.strip()) == ([], "")
