"""What the pages are built from: the only part of the package that imports Streamlit."""
