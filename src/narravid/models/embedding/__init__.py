"""HowTo100M's joint embedding of text and video, and our variant over a pretrained encoder."""
