"""Runs a job on an uploaded table."""

from __future__ import annotations

from collections.abc import Callable
from tempfile import TemporaryDirectory

import whyso
from whyso.apps.web.jobs.scoring import Upload
from whyso.apps.web.settings import HEAVY_TIME_FACTOR
from whyso.apps.web.site import Site
from whyso.apps.web.workers import Result


async def run_on_upload(
    site: Site,
    bundle: whyso.Bundle,
    job: Callable[[whyso.KnowledgeBase, Upload, str], Result],
    upload: Upload,
) -> Result:
    """The job's temporary folder is made here, since a worker that is stopped would leave it behind."""
    with TemporaryDirectory(prefix="whyso-", ignore_cleanup_errors=True) as folder:
        seconds = site.settings.seconds * HEAVY_TIME_FACTOR
        return await site.workers.run(bundle, seconds, True, job, upload, folder)
