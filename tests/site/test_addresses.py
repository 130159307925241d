import pytest
from django.core.exceptions import ImproperlyConfigured

from triage.site.addresses import is_loopback, origin_and_host


@pytest.mark.parametrize(
    ("url", "origin", "host"),
    [
        ("https://Triage.test:443/", "https://triage.test", "triage.test"),
        ("http://[::1]:8080", "http://[::1]:8080", "[::1]"),
    ],
)
def test_an_address_is_spelt_as_a_browser_sends_it(url, origin, host):
    assert origin_and_host(url) == (origin, host)


@pytest.mark.parametrize("url", ["triage.test", "https://", "https://triage.test/below", "ftp://triage.test"])
def test_what_is_no_origin_is_refused(url):
    with pytest.raises(ImproperlyConfigured, match="COROTRIAGE_URL"):
        origin_and_host(url)


def test_only_names_that_cannot_leave_the_machine_are_loopback():
    assert all(map(is_loopback, ["localhost", "triage.localhost", "127.0.0.2", "[::1]"]))
    assert not any(map(is_loopback, ["*", "0.0.0.0", "::", "localhost.test", "notlocalhost"]))
