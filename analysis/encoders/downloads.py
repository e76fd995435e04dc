"""Finds a local model's files in the models folder, and downloads them from Hugging Face."""

import logging
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils.tqdm import tqdm

from analysis.encoders import progress
from analysis.encoders.catalogue import LocalModel

logger = logging.getLogger(__name__)

UNPINNED = "main"  # Earlier releases downloaded this branch.


def find(model: LocalModel, folder: Path) -> Path | None:
    """Return the folder of a complete copy, if there is one. This never uses the network."""
    return _snapshot(model, folder, model.revision) or _snapshot(model, folder, UNPINNED)


def fetch(model: LocalModel, folder: Path, *, anew: bool = False) -> None:
    """Download the files that the pinned revision lacks or, `anew`, all of them.

    A file that another revision shares is not downloaded again. If the download fails, a copy that
    an earlier release left goes on serving.
    """
    if anew:
        _download(model, folder, anew=True)
        shutil.rmtree(graphs_of(model, folder), ignore_errors=True)
    if _snapshot(model, folder, model.revision):
        return
    try:
        _download(model, folder)
    except Exception:
        if not find(model, folder):
            raise


def graphs_of(model: LocalModel, folder: Path) -> Path:
    return folder / "graphs" / model.name


def _snapshot(model: LocalModel, folder: Path, revision: str) -> Path | None:
    paths = [try_to_load_from_cache(model.name, file, folder, revision) for file in model.files]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download(model: LocalModel, folder: Path, *, anew: bool = False) -> None:
    repository = folder / repo_folder_name(repo_id=model.name, repo_type="model")
    repository.mkdir(parents=True, exist_ok=True)
    with progress.tracked(model.name, model.size) as download, FileLock(repository / "lock"):
        for leftover in repository.glob("blobs/*.incomplete"):  # A killed process leaves these.
            leftover.unlink()
        logger.info("Downloading %s (%.0f MB).", model.name, model.size / 1e6)
        finished = 0
        for file in model.files:
            bar = _reporting_bar(download, finished)
            path = hf_hub_download(
                model.name,
                file,
                revision=model.revision,
                cache_dir=folder,
                tqdm_class=bar,
                force_download=anew,
            )
            finished += Path(path).stat().st_size
            download.advance_to(finished)
        logger.info("Downloaded %s.", model.name)


def _reporting_bar(download: progress.Download, start: int) -> type[tqdm]:
    """Return the hub's progress bar for terminals, extended to report to `download` as well."""

    class ReportingBar(tqdm):
        received = 0.0  # A bar that is hidden does not count by itself.

        def update(self, n: float | None = 1) -> Any:
            self.received += n or 0
            download.advance_to(start + int(self.received))
            return super().update(n)

    return ReportingBar
