"""Whisper's two networks, the search for a text with them, and the times of its tokens."""
