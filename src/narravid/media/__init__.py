"""Read pictures, sound and subtitles from video files. Only this package imports PyAV."""

from narravid.media.audio import SAMPLE_RATE, read_audio
from narravid.media.frames import sample_frames
from narravid.media.probing import probe
from narravid.media.problems import Report
from narravid.media.rows import row_count
from narravid.media.subtitles import SubtitleTrack, read_subtitle_track, subtitle_tracks

__all__ = [
    "SAMPLE_RATE",
    "Report",
    "SubtitleTrack",
    "probe",
    "read_audio",
    "read_subtitle_track",
    "row_count",
    "sample_frames",
    "subtitle_tracks",
]
