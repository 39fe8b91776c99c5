"""What answers a question: the pretrained models, a trained one, and the narration."""
