"""From the user's tables to arrays. Whatever is learnt here is learnt on training rows only."""
