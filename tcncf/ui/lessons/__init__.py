"""The Learn page's figures, a file for each lesson. Its words are in assets/lessons, under the same name."""
