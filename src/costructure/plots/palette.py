"""Colours that colour-blind readers can tell apart, after Okabe and Ito."""

BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#000000"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, YELLOW)  # Yellow is faint on white.

INK, MUTED, GREY, GRID = "#1F2933", "#5F6B76", "#A9B2BA", "#E9ECEF"

# Names of Vega's schemes. The diverging one runs from blue, for negative, to orange.
DIVERGING, SEQUENTIAL = "blueorange", "viridis"
