import html
import re

import pytest

# Breaks out of an element, of either kind of attribute, of a template and of a header.
MARKUP = """<script>alert(1)</script>"'><img src=x onerror=alert(1)>{{ 7|add:7 }}"""


@pytest.fixture
def markup():
    return MARKUP


@pytest.fixture
def read(client):
    """The words of a page, as a visitor sees them."""

    def words(address, status=200, **options):
        response = client.get(address, **options)
        assert response.status_code == status
        content = response.content.decode().partition('<dialog id="upload-dialog"')[0]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", content)).split())

    return words
