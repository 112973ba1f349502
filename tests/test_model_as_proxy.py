"""The scripted model as the proxy of a release that ignores NO_PROXY."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from canary.model.exchange import Reply
from canary.model.server import serving


def test_it_tunnels_to_itself_and_nowhere_else():
    with serving(lambda request: Reply("Done")) as model, serving(lambda request: Reply()) as other:
        address = urlsplit(model.url).netloc
        own = HTTPConnection(address)
        own.set_tunnel(address)
        own.request("POST", "/v1/chat/completions", '{"messages": []}')
        assert b"Done" in own.getresponse().read()
        foreign = HTTPConnection(address)
        foreign.set_tunnel(urlsplit(other.url).netloc)
        with pytest.raises(OSError, match="403"):
            foreign.request("POST", "/v1/chat/completions", '{"messages": []}')
        assert (len(model.requests), other.requests) == (1, [])
