"""A tidy table in, a figure out. Nothing here imports Streamlit or torch."""
