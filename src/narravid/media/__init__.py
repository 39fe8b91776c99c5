"""Read pictures, sound and subtitles, and write videos. Only this package imports PyAV."""

from narravid.media.audio import SAMPLE_RATE, read_audio
from narravid.media.encoding import Encoded, Encoding, conforms, cut_clips, transcode
from narravid.media.frames import sample_frames
from narravid.media.probing import probe
from narravid.media.problems import Report, refuse_damage
from narravid.media.rows import row_count
from narravid.media.seeking import read_frames
from narravid.media.subtitles import SubtitleTrack, read_subtitle_track, subtitle_tracks

__all__ = [
    "SAMPLE_RATE",
    "Encoded",
    "Encoding",
    "Report",
    "SubtitleTrack",
    "conforms",
    "cut_clips",
    "probe",
    "read_audio",
    "read_frames",
    "read_subtitle_track",
    "refuse_damage",
    "row_count",
    "sample_frames",
    "subtitle_tracks",
    "transcode",
]
