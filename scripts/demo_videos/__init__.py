"""The scenes of the demo videos, one module for each, and the canvas they are drawn on."""
