"""What one browser tab has done so far, as immutable values. Nothing here imports Shiny."""
