"""Lets real yt-dlp read `video_site`. It finds this file because `tests` is on the path."""

from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.utils import ExtractorError


class LoopbackIE(InfoExtractor):
    _VALID_URL = r"http://(?:[^/]*@)?127\.0\.0\.1:\d+/(?P<id>watch|search)\?"

    def _real_extract(self, url):
        page = self._download_json(url, self._match_id(url))
        if "error" in page:
            raise ExtractorError(page["error"], expected=True)
        # As YouTube's search does with a page that comes back empty.
        is_strict = self._configuration_arg("raise_incomplete_data", ie_key="youtube")
        if page.pop("is_incomplete", False) and is_strict:
            raise ExtractorError("Incomplete data received", expected=True)
        return page | {"subtitles": self.extract_subtitles(page)}

    def _get_subtitles(self, page):
        return page.get("subtitles")
