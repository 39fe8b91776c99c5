"""The settings of everything that talks to a video site: `collect`, `build` and `subset`."""

from dataclasses import dataclass

from narravid.settings import PRESETS, setting

YOUTUBE = "https://www.youtube.com/watch?v={id}"


@dataclass(frozen=True, repr=False)
class SiteOptions:
    """How a site is asked. These may hold secrets, so they are never stored or shown."""

    address_template: str = setting(YOUTUBE, "The address of a bare id, with {id} in it.")
    cookies: str = setting("", "A cookie file in Netscape format. It is only read.")
    proxy: str = setting("", "A proxy's address.")
    control: str = setting(
        "", "An id or address that is known to work, to tell a block from dead videos."
    )
    pause_seconds: float | None = setting(
        None, "The pause between videos. Unset, 12 on YouTube and 0.25 elsewhere.", ge=0, le=3600
    )
    max_wait_seconds: float = setting(
        300.0, "Stop, and leave the rest pending, if a site asks for a longer wait.", ge=0, le=1e5
    )
    download_deadline_seconds: float = setting(
        1800.0, "One try at a download may take this long.", gt=0, le=1e5
    )


@dataclass(frozen=True)
class Recipe:
    """Which videos `collect` lists. The defaults are HowTo100M's."""

    top: int = setting(200, "The search results to consider for each task.", ge=1, le=1000)
    min_views: int = setting(100, "Leave out videos with fewer views.", ge=0)
    min_words: int = setting(
        100, "Leave out videos whose captions have fewer words. 0 fetches no captions.", ge=0
    )
    max_video_seconds: float = setting(
        2000.0, "Leave out longer videos; 0 is no limit.", ge=0, le=1e9
    )
    language: str = setting("en", "The captions' language.")
    translated_captions: bool = setting(False, "Count machine-translated captions too.")
    verbs: str = setting("", "A file of physical verbs, one a line, in place of the built-in list.")
    any_verb: bool = setting(False, "Keep every task, whatever its verb.")
    query_template: str = setting("how to {task}", "What is searched for, with {task} in it.")
    search_template: str = setting(
        "ytsearch{top}:{query}", "What yt-dlp is given for a search, with {query} in it."
    )
    retry_failed: bool = setting(False, "Ask again for the videos that were dead or uncaptioned.")


RECIPE_PRESETS = {
    name: {"translated_captions": values["translated_captions"]} for name, values in PRESETS.items()
}
