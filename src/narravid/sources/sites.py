"""What the site options mean for one address: where it leads, and at which pace."""

import re

from narravid.download_settings import SiteOptions
from narravid.errors import UsageError
from narravid.sources.addresses import YOUTUBE_HOST, as_address, as_id, host_of, is_address
from narravid.sources.cookies import read_cookies

# A guest may fetch about 300 videos an hour.
_YOUTUBE_PAUSE_SECONDS = 12.0
_PAUSE_SECONDS = 0.25
_PROXY = re.compile(r"((https?|socks4a?|socks5h?)://)?[^/\s]+/?")


def check_site_options(options: SiteOptions) -> None:
    """Refuse what is wrong before anything is written, without repeating it."""
    template = options.address_template
    if "{id}" not in template or not as_address(template.replace("{id}", "id")):
        raise UsageError("address_template must be an http or https address with {id} in it")
    if options.control and not (as_id(options.control) or as_address(options.control)):
        raise UsageError("control must be an id or an address")
    if options.proxy and not _PROXY.fullmatch(options.proxy):
        raise UsageError("proxy must be an http, https or socks address")
    read_cookies(options.cookies)


def address_of(name: str, options: SiteOptions) -> str:
    return name if is_address(name) else options.address_template.replace("{id}", name)


def pause_for(address: str, options: SiteOptions) -> float:
    if options.pause_seconds is not None:
        return options.pause_seconds
    return _YOUTUBE_PAUSE_SECONDS if site_of(address) == YOUTUBE_HOST else _PAUSE_SECONDS


def site_of(address: str) -> str:
    return YOUTUBE_HOST if address.startswith("ytsearch") else host_of(address) or "the site"
