"""Where videos come from, and which of the files beside them are theirs."""

from narravid.sources.folders import FoundVideo, Scan, find_videos
from narravid.sources.info import VideoInfo, read_info
from narravid.sources.ranking import language_preference, rank_subtitles

__all__ = [
    "FoundVideo",
    "Scan",
    "VideoInfo",
    "find_videos",
    "language_preference",
    "rank_subtitles",
    "read_info",
]
