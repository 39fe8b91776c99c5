"""What is said in a video: subtitles, recognised speech, and the sentences in them."""
