"""The data inside a page: its charts, with every plotted number, and their lineage."""

import json
import re
from typing import Any

from gvflab.errors import UserError


def payload(page: str) -> dict[str, Any]:
    # Every "<" in the data is escaped, so the first one closes the element.
    found = re.search(r'<script id="payload" type="application/json">([^<]*)<', page)
    if not found:
        raise UserError("This is not a page that gvflab drew.")
    return dict(json.loads(found[1]))
