"""The hash chain of runs in an archive directory."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from cmreport.archive.bag import SIGNATURE_FILE, TAG_MANIFEST_FILE, Run, make_bag, write_bag
from cmreport.archive.signing import format_public_key
from cmreport.archive.tags import NO_PREVIOUS_HASH, PREVIOUS_HASH_TAG, PUBLIC_KEY_TAG, RUN_TAG, make_summary_tags
from cmreport.exceptions import CmreportError, InfrastructureError
from cmreport.results.record import ResultsRecord
from cmreport.utils.atomic_write import make_draft_path, remove_draft, remove_stale_drafts, sync_directory

RUN_NAME = re.compile(r"[0-9]{6,}")


class RunConflictError(Exception):
    """Another build added a run after this snapshot of the archive was taken."""


class Archive:
    """A snapshot of an archive: the directory is listed once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def runs(self) -> list[Run]:
        """All runs in order of arrival; empty where the directory does not exist."""
        names = filter(RUN_NAME.fullmatch, os.listdir(self.path)) if self.path.is_dir() else ()
        return [Run(self.path / name) for name in sorted(names, key=int)]

    @property
    def next_run_name(self) -> str:
        return f"{int(self.runs[-1].name) + 1 if self.runs else 1:06}"

    def require_runs(self) -> list[Run]:
        if not self.runs:
            raise CmreportError("archive-empty", t"{self.path} is not an archive: it contains no run directory.")
        return self.runs

    def add_run(
        self, record: ResultsRecord, payload: Mapping[str, bytes], signing_key: Ed25519PrivateKey | None = None
    ) -> Run:
        """Rename a complete draft to `next_run_name`. That needs no lock, and a kill leaves no partial run."""
        tags = {RUN_TAG: self.next_run_name, PREVIOUS_HASH_TAG: self.runs[-1].hash if self.runs else NO_PREVIOUS_HASH}
        if signing_key:
            tags[PUBLIC_KEY_TAG] = format_public_key(signing_key.public_key())
        files = make_bag(payload, tags | make_summary_tags(record))
        if signing_key:
            files[SIGNATURE_FILE] = signing_key.sign(files[TAG_MANIFEST_FILE])
        draft, target = make_draft_path(self.path), self.path / self.next_run_name
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            remove_stale_drafts(self.path)
            write_bag(draft, files)
            draft.rename(target)
        except OSError as error:
            if os.path.lexists(target):
                raise RunConflictError from None
            raise InfrastructureError(
                "archive-unwritable", t"cannot write to the archive {self.path}: {error.strerror}."
            ) from None
        finally:
            remove_draft(draft)
        sync_directory(self.path)
        return Run(target)
