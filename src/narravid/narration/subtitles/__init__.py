"""Subtitle files and tracks become sorted cues that hold each spoken word once."""

from narravid.narration.subtitles.reading import clean_ass_cues, read_subtitles

__all__ = ["clean_ass_cues", "read_subtitles"]
