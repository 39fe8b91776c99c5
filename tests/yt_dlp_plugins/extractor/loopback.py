"""Lets real yt-dlp read `video_site`. It finds this file because `tests` is on the path."""

from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.utils import ExtractorError


class LoopbackIE(InfoExtractor):
    _VALID_URL = r"http://(?:[^/]*@)?127\.0\.0\.1:\d+/(?P<id>watch|search)\?"

    def _real_extract(self, url):
        page = self._download_json(url, self._match_id(url))
        if "error" in page:
            raise ExtractorError(page["error"], expected=True)
        return page
