"""The only reading of the clock."""

import os
from datetime import UTC, datetime

from cmreport.exceptions import CmreportError


def get_build_time() -> datetime:
    """Return the current time in UTC, or SOURCE_DATE_EPOCH if it is set."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except ValueError, OverflowError, OSError:
        raise CmreportError(
            "source-date-epoch-invalid", t"SOURCE_DATE_EPOCH must be whole seconds since 1970; got {epoch:quoted}."
        ) from None
