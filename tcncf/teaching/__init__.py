"""The computations behind the Learn page."""
