"""Just Ask's VQA-T: a video-question transformer, and an answer encoder."""
