"""The computations behind the Learn page, a file for each lesson."""
