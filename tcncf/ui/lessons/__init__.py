"""The Learn page's figures. A lesson's words are in assets/lessons, under the name of its function."""
