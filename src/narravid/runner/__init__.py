"""Runs stages over videos: what is left to do, in which workers, by when, and how far along."""
