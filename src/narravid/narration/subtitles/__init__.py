"""Subtitle files and tracks become sorted cues that hold each spoken word once."""

from narravid.narration.subtitles.reading import clean_ass_cues, language_of, read_subtitles

__all__ = ["clean_ass_cues", "language_of", "read_subtitles"]
